/*
 * slots.c
 *     Keeps a project within its max_running.
 *
 * A project with a limit has that many slots.  Each is a row of free_slots, or is
 * named in an open lease: a grant deletes the row without waiting, and the end of
 * the lease inserts it again.  So the limit is as transactional as the leases.
 *
 * Each change of the limit makes new slots, numbered after the old ones.  The leases
 * that are open by then have none of them, and if there are n, the lowest n slots
 * stay unused on their behalf.  That needs a count only when a slot is first used.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "engine/leasing/slots.h"
#include "shared/lenders.h"
#include "store/lease.h"
#include "store/slot.h"

/* A backend that has read this many pages to count leases lets this long pass before it counts again. */
#define PAGES_PER_PAUSE 64
#define PAUSE			(USECS_PER_SEC / 50)

/* What this backend knows of one limit. */
typedef struct Limit
{
	int32 project_key;
	int64 first_slot;

	uint64		mark;  /* lenders who entered later know of it; 0 until it is taken */
	int64		older; /* no more leases than this are from before it */
	TimestampTz count_after;

	uint64 round; /* to which the walk belongs */
	Walk   walk;  /* after the last slot that was taken */
} Limit;

/* A round lasts from the first claim until its leases are written. */
static uint64 round_number;
static uint64 changes_before_round;

static Limit *
slots_limit_of(const Project *project)
{
	static HTAB	 *limits;
	static uint64 as_of;
	Limit		 *limit;
	bool		  found;

	if (limits == NULL || as_of != project_changes())
	{
		HASHCTL options = {.keysize = sizeof(int32), .entrysize = sizeof(Limit)};

		hash_destroy(limits);
		limits = NULL;
		limits = hash_create("fairsched limits", 16, &options, HASH_ELEM | HASH_BLOBS);
		as_of = project_changes();
	}

	limit = hash_search(limits, &project->project_key, HASH_ENTER, &found);
	if (!found || limit->first_slot != project->first_slot)
		*limit = (Limit){project->project_key, project->first_slot,
						 .older = project->first_slot == PROJECT_FIRST_SLOT ? 0 : PG_INT64_MAX};
	return limit;
}

static bool
slots_in_round(const Limit *limit)
{
	return lenders_is_inside() && limit->round == round_number;
}

/* Is every lease that was granted in ignorance of this limit in the table? */
static bool
slots_limit_is_known(Limit *limit)
{
	if (lenders_is_inside() && changes_before_round != project_changes())
		return false;
	if (limit->mark == 0)
	{
		if (project_limit_is_changing(limit->project_key))
			return false;
		limit->mark = lenders_mark();
	}
	return lenders_await(limit->mark);
}

/* Are there at most this many leases from before the limit?  Their number can only fall. */
static bool
slots_older_at_most(Limit *limit, int64 allowed)
{
	Census census;

	if (limit->older <= allowed)
		return true;
	if (GetCurrentTimestamp() < limit->count_after || !slots_limit_is_known(limit))
		return false;

	census = lease_count_older(limit->project_key, limit->first_slot);
	limit->older = census.leases + census.ending;
	if (census.pages >= PAGES_PER_PAUSE && census.leases > allowed)
		limit->count_after = GetCurrentTimestamp() + census.pages / PAGES_PER_PAUSE * PAUSE;
	return census.leases <= allowed;
}

/* The next slot that a lease may have, taken if so asked, or 0. */
static int64
slots_search(const Project *project, Limit *limit, Walk *walk, bool take)
{
	const Slot *slot;

	while ((slot = slot_next(walk, project->project_key)) != NULL)
	{
		int64 rank = slot->slot - project->first_slot;

		/* It was given back while the limit was changing. */
		if (rank < 0 && take)
			slot_take(slot);
		if (rank < 0 || rank >= project->max_running)
			continue;

		if (slot_is_unused(slot) && !slots_older_at_most(limit, rank))
			return 0;
		if (!take || slot_take(slot))
			return slot->slot;
	}
	return 0;
}

/* A batch goes on from its last slot, or it would pass all the earlier ones for each job. */
static int64
slots_find(const Project *project, bool take)
{
	Limit *limit = slots_limit_of(project);
	Walk   walk = limit->walk;
	int64  slot = 0;

	if (slots_in_round(limit))
		slot = slots_search(project, limit, &walk, take);
	if (slot == 0)
	{
		walk = slot_walk(project->project_key);
		slot = slots_search(project, limit, &walk, take);
	}

	if (take)
	{
		limit->round = round_number;
		limit->walk = walk;
	}
	return slot;
}

/* Writes nothing. */
bool
slots_has_free(const Project *project)
{
	return project->max_running == 0 || slots_find(project, false) != 0;
}

/*
 * Every lease is preceded by this, once its node is locked.  Returns false if the project is full.
 * Otherwise the slot, which is 0 without a limit, must go into a lease or to slot_give_back().
 */
bool
slots_take(int32 project_key, int64 *slot)
{
	const Project *project;

	if (!lenders_is_inside())
	{
		lenders_enter();
		AcceptInvalidationMessages();
		round_number++;
		changes_before_round = project_changes();
	}

	*slot = 0;
	project = project_find_by_key(project_key);
	return project == NULL || project->max_running == 0 || (*slot = slots_find(project, true)) != 0;
}

/* Ends the round, whether or not it lent anything. */
void
slots_leases_written(void)
{
	lenders_leave();
}
