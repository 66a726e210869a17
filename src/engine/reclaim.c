/*
 * reclaim.c
 *     Takes back the leases whose deadlines have passed.
 *
 * No lease may hold up another.  One whose node or own row is locked is
 * left for a later pass.  A batch that fails in any other way is tried again in
 * smaller parts, until the lease at fault is alone and can be passed over.
 */
#include "postgres.h"

#include "engine/reclaim.h"
#include "engine/settling/settle.h"
#include "settings.h"
#include "shared/instance.h"
#include "store/job.h"
#include "store/queue.h"
#include "store/store.h"

/* Small, since nodes wait for the locks that a batch holds. */
#define RECLAIM_BATCH 256

/* A failed batch is cut to this part of its size, and doubles again with each success. */
#define RECLAIM_PARTS 16

/* If every lease fails, the next pass goes on from where this one gave up. */
#define MAX_FAILURES_IN_PASS 16

/* Clocks that differ by less than this are taken to agree. */
#define CLOCK_SLACK USECS_PER_SEC

/* Locks what is free of these leases' nodes.  The endings of the others have no party. */
static Settlement
reclaim_lock_nodes(const List *leases)
{
	Settlement settlement = {0};
	ListCell  *cell;

	foreach(cell, leases)
		settle_add(&settlement, lfirst(cell), OUTCOME_EXPIRED, (Datum) 0, NULL);
	settle_lock(&settlement, SETTLE_IF_FREE);
	store_refresh();
	return settlement;
}

/*
 * With its node locked, is the lease still to be reclaimed?  One that was last
 * extended before an outage is given the grace instead.
 */
static bool
reclaim_confirm(Lease *lease, TimestampTz resumed_at, TimestampTz now)
{
	TimestampTz grace_until = resumed_at + clock_from_ms(settings.outage_grace);
	Job			job;

	if (!lease_reread(lease) || lease->deadline >= now || !lease_try_lock(lease))
		return false;
	if (lease->renewed_at < resumed_at && now < grace_until)
	{
		/* A walk finds its place among equal deadlines by stepping through them. */
		lease->deadline = grace_until + lease->assignment_id % 1000;
		lease_update(lease);
		return false;
	}
	return job_find(lease->job_id, &job) && queue_find(job.queue) != NULL;
}

/* Returns true if there is more. */
bool
reclaim_batch(Reclaim *reclaim)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz resumed_at = instance_resumed_at();
	Walk		walk = {reclaim->after, now, reclaim->limit > 0 ? reclaim->limit : RECLAIM_BATCH};
	List	   *leases;
	Settlement	settlement;
	ListCell   *cell;

	reclaim->tried = reclaim->ended = 0;
	leases = lease_walk_by_deadline(&walk, GAPS_DEADLINES);
	reclaim->tried = list_length(leases);
	reclaim->tried_after = reclaim->after;
	reclaim->after = walk.more ? walk.after : (IndexPosition){0};
	reclaim->limit = Min(2 * walk.limit, RECLAIM_BATCH);
	if (leases == NIL)
		return false;

	settlement = reclaim_lock_nodes(leases);
	foreach(cell, settlement.endings)
	{
		Ending *ending = lfirst(cell);

		if (ending->party != NULL && !reclaim_confirm(ending->lease, resumed_at, now))
			ending->party = NULL;
	}
	reclaim->ended = settle_run(&settlement);
	reclaim->reclaimed += reclaim->ended;
	return walk.more;
}

/* The last batch was rolled back.  Returns true if another is worth trying in this pass. */
bool
reclaim_recover(Reclaim *reclaim)
{
	bool more = reclaim->tried > 1 || (reclaim->tried == 1 && ItemPointerIsValid(&reclaim->after.tid));

	if (reclaim->tried > 1)
		reclaim->after = reclaim->tried_after;
	reclaim->limit = Max(reclaim->tried / RECLAIM_PARTS, 1);
	reclaim->reclaimed -= reclaim->ended;
	reclaim->tried = reclaim->ended = 0;
	return more && ++reclaim->failures < MAX_FAILURES_IN_PASS;
}

/* The latest deadline that a lease can have been given by now. */
static TimestampTz
reclaim_latest_deadline(Duration lease_duration)
{
	return GetCurrentTimestamp() + Max(lease_duration, clock_from_ms(settings.outage_grace));
}

static bool
reclaim_deadline_is_sound(const Lease *lease)
{
	return lease->deadline <= reclaim_latest_deadline(lease->lease_duration) + CLOCK_SLACK;
}

static void
reclaim_mend_deadlines(const List *leases)
{
	Settlement settlement = reclaim_lock_nodes(leases);
	ListCell  *cell;

	foreach(cell, settlement.endings)
	{
		const Ending *ending = lfirst(cell);
		Lease		 *lease = ending->lease;

		if (ending->party == NULL || !lease_reread(lease) || reclaim_deadline_is_sound(lease) ||
			!lease_try_lock(lease))
			continue;
		lease->deadline = reclaim_latest_deadline(lease->lease_duration);
		lease_update(lease);
	}
}

/*
 * When the clock goes back, open leases would last longer by the size of the
 * step.  So after any outage, the distant deadlines are gone through until none
 * is further off than a new one could be.  Returns true if there is more.
 */
bool
reclaim_check_deadlines(DeadlineCheck *check)
{
	TimestampTz resumed_at = instance_resumed_at();
	Walk		walk = {.before = CLOCK_NEVER, .limit = RECLAIM_BATCH};
	List	   *unsound = NIL;
	List	   *leases;
	ListCell   *cell;

	if (check->resumed_at != resumed_at)
		*check = (DeadlineCheck){resumed_at, walk_position_at(reclaim_latest_deadline(0))};
	if (check->done)
		return false;

	walk.after = check->after;
	leases = lease_walk_by_deadline(&walk, GAPS_NONE);
	foreach(cell, leases)
	{
		if (!reclaim_deadline_is_sound(lfirst(cell)))
			unsound = lappend(unsound, lfirst(cell));
	}
	check->after = walk.after;
	check->found_any |= unsound != NIL;
	reclaim_mend_deadlines(unsound);

	/* A lease may have been locked, and this transaction may roll back.  So only a clean search is the last. */
	if (!walk.more)
		*check = check->found_any ? (DeadlineCheck){0} : (DeadlineCheck){resumed_at, .done = true};
	return walk.more;
}
