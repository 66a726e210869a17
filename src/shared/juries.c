/*
 * juries.c
 *     The jury of each project in each queue.
 *
 * A jury is changed under its court's lock, with no other held.  A healthy project's
 * is mostly just read, without the lock: at worst one testimony is lost.
 *
 * A lost jury is convinced again by the next few failures, and what those cost
 * their nodes is then taken back.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/juries.h"
#include "shared/layout.h"

#define COURTS 128
#define WAYS   8

/* The juries whose venues have one hash, modulo COURTS.  A jury is initialised when it gets a venue. */
typedef struct Court
{
	LWLock lock;
	uint64 venues[WAYS];
	double heard_at[WAYS];
	Jury   juries[WAYS];
} Court;

Size
juries_size(void)
{
	return COURTS * sizeof(Court);
}

void
juries_initialise(void)
{
	for (int i = 0; i < COURTS; i++)
	{
		memset(&shared.courts[i], 0, offsetof(Court, juries));
		LWLockInitialize(&shared.courts[i].lock, shared.control->board_tranche);
	}
}

static uint64
juries_hash(const char *name, uint64 seed)
{
	return hash_bytes_extended((const unsigned char *) name, (int) strlen(name),
							   shared.control->hash_seed ^ seed);
}

/* Never 0. */
static uint64
juries_tag(Venue venue)
{
	return juries_hash(venue.queue, (uint64) instance_current() << 32 | (uint32) venue.project_key) |
		   UINT64CONST(1) << 63;
}

/* Without the court's lock, what this returns is only a hint. */
static Jury *
juries_lookup(Court *court, uint64 tag)
{
	for (int i = 0; i < WAYS; i++)
	{
		if (court->venues[i] == tag)
			return &court->juries[i];
	}
	return NULL;
}

/* The venue's jury.  A new one replaces the one that has been idle longest; a failing project's counts as busier. */
static Jury *
juries_open(Court *court, uint64 tag, double now)
{
	Jury *jury = juries_lookup(court, tag);
	int	  way = 0;

	Assert(LWLockHeldByMeInMode(&court->lock, LW_EXCLUSIVE));
	if (jury != NULL)
		way = (int) (jury - court->juries);
	else
	{
		for (int i = 1; i < WAYS; i++)
			way = court->heard_at[i] < court->heard_at[way] ? i : way;
		jury = memset(&court->juries[way], 0, sizeof(Jury));
		court->venues[way] = tag;
	}
	court->heard_at[way] = now + (now - jury->failed_at < SECS_PER_MINUTE ? SECS_PER_MINUTE : 0);
	return jury;
}

/* As jury_hear(). */
Finding
juries_hear(Venue venue, Deed deed)
{
	uint64		  tag = juries_tag(venue);
	Court		 *court = &shared.courts[tag % COURTS];
	const Jury	 *jury = juries_lookup(court, tag);
	Testimony	  testimony = {deed.kind, (uint32) juries_hash(deed.account, 0), deed.job_id,
							   clock_seconds(deed.leased_at), clock_seconds(deed.now)};
	const Policy *policy;
	Finding		  finding;

	if (jury != NULL && jury_knows(jury, &testimony))
		return (Finding){0};

	policy = settings_policy();
	LWLockAcquire(&court->lock, LW_EXCLUSIVE);
	finding = jury_hear(policy, juries_open(court, tag, testimony.now), &testimony);
	LWLockRelease(&court->lock);
	return finding;
}

/* As jury_find(). */
Finding
juries_find(Venue venue, const char *account, TimestampTz now)
{
	uint64		  tag = juries_tag(venue);
	Court		 *court = &shared.courts[tag % COURTS];
	const Policy *policy = settings_policy();
	const Jury	 *jury;
	Finding		  finding = {0};

	LWLockAcquire(&court->lock, LW_SHARED);
	if ((jury = juries_lookup(court, tag)) != NULL)
		finding = jury_find(policy, jury, (uint32) juries_hash(account, 0), clock_seconds(now));
	LWLockRelease(&court->lock);
	return finding;
}

/* Might the project be failing?  It takes no lock. */
bool
juries_suspect(Venue venue)
{
	uint64		tag = juries_tag(venue);
	const Jury *jury = juries_lookup(&shared.courts[tag % COURTS], tag);

	return jury != NULL && jury->state == JURY_FAILING;
}

/* As jury_resume(). */
void
juries_resume(Venue venue, TimestampTz now)
{
	uint64 tag = juries_tag(venue);
	Court *court = &shared.courts[tag % COURTS];

	LWLockAcquire(&court->lock, LW_EXCLUSIVE);
	jury_resume(juries_open(court, tag, clock_seconds(now)), clock_seconds(now));
	LWLockRelease(&court->lock);
}

/* For a failing project of the board's queue. */
int32
juries_trials_allowed(BoardId board_id, const Policy *policy, TimestampTz now)
{
	Board *board = board_lock(board_id, LW_SHARED);
	int32  nodes = 0;

	if (board != NULL)
	{
		nodes = presence_online(policy, &board->presence, clock_seconds(now));
		board_unlock(board);
	}
	return jury_trials_allowed(nodes);
}
