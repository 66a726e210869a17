/*
 * reclaim.c
 *     Takes back the leases whose deadlines have passed.
 *
 * The index of deadlines leads to a lease when its row first looks overdue.  If a
 * heartbeat or an outage has given it longer, it is handed over to its node's
 * timer, and later passes jump over it.  silence.c brings it back when that runs out.
 *
 * No lease may hold up another.  One whose node or own row is locked is
 * left for a later pass.  A batch that fails in any other way is tried again in
 * smaller parts, until the lease at fault is alone and can be passed over.
 */
#include "postgres.h"

#include "engine/deadline.h"
#include "engine/reclaim.h"
#include "engine/settling/settle.h"
#include "engine/silence.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/roster.h"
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

/* Sets the node's timer for a lease whose row looks overdue.  Returns false if it is, or if there is no room. */
static bool
reclaim_hand_over(const void *row)
{
	const Lease	 *lease = row;
	DeadlineFacts facts = deadline_facts(lease->node_id, lease->node_key);
	RenewalRef	  renewal;

	if (deadline_given(lease, facts) < GetCurrentTimestamp())
		return false;
	renewal = roster_make_renewal(lease->node_id, lease->node_key);
	return renewal.index != 0 && renewal_set_timer(&renewal, deadline_timer(lease, facts));
}

/* With its node locked, is the lease still to be reclaimed? */
static bool
reclaim_confirm(Lease *lease, TimestampTz now)
{
	TimestampTz deadline;
	Job			job;

	if (!lease_reread(lease) || lease->deadline >= now || !lease_try_lock(lease))
		return false;

	deadline = deadline_given(lease, deadline_fix(lease));
	if (deadline < now)
		return job_find(lease->job_id, &job) && queue_find(job.queue) != NULL;

	/* Without a timer the row must say when.  A walk finds its place among equal deadlines by stepping through them. */
	if (roster_read_renewal(lease->node_id, lease->node_key).index == 0)
		deadline_write(lease, deadline + lease->assignment_id % 1000, GetCurrentTimestamp());
	return false;
}

static Walk
reclaim_begin_batch(Reclaim *reclaim)
{
	reclaim->tried = reclaim->ended = 0;

	/* Notices a pause that has just ended. */
	instance_note_alive();
	return (Walk){reclaim->after, GetCurrentTimestamp(), reclaim->limit > 0 ? reclaim->limit : RECLAIM_BATCH};
}

static bool
reclaim_end_batch(Reclaim *reclaim, const Walk *walk, const List *leases)
{
	Settlement settlement;
	ListCell  *cell;

	reclaim->tried = list_length(leases);
	reclaim->tried_after = reclaim->after;
	reclaim->after = walk->more ? walk->after : (IndexPosition){0};
	reclaim->limit = Min(2 * walk->limit, RECLAIM_BATCH);
	if (leases == NIL)
		return walk->more;

	settlement = reclaim_lock_nodes(leases);
	foreach(cell, settlement.endings)
	{
		Ending *ending = lfirst(cell);

		if (ending->party != NULL && !reclaim_confirm(ending->lease, walk->before))
			ending->party = NULL;
	}
	reclaim->ended = settle_run(&settlement);
	reclaim->reclaimed += reclaim->ended;
	return walk->more;
}

/* Goes through the rows that look overdue.  Returns true if there is more. */
bool
reclaim_batch(Reclaim *reclaim)
{
	Walk walk = reclaim_begin_batch(reclaim);

	walk.hands_over = reclaim_hand_over;
	return reclaim_end_batch(reclaim, &walk, lease_walk_by_deadline(&walk, GAPS_DEADLINES));
}

/* Goes through the nodes whose timers have run out.  Returns true if there is more. */
bool
reclaim_silent_batch(Reclaim *reclaim)
{
	Walk walk = reclaim_begin_batch(reclaim);

	return reclaim_end_batch(reclaim, &walk, silence_walk(&walk, reclaim->failures == 0));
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
		TimestampTz	  now;

		if (ending->party == NULL || !lease_reread(lease) || reclaim_deadline_is_sound(lease) ||
			!lease_try_lock(lease))
			continue;
		now = GetCurrentTimestamp();
		deadline_write(lease, reclaim_latest_deadline(lease->lease_duration), now);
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
