/*
 * sweep.c
 *     The work that no caller asks for.
 *
 * Whatever is locked, or lacks a row that a restore may yet bring, is left for
 * a later pass.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "engine/settling/conduct.h"
#include "engine/copies.h"
#include "engine/settling/requeue.h"
#include "engine/settling/settle.h"
#include "engine/sweep.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/roster.h"
#include "store/queue.h"
#include "store/store.h"
#include "store/usage.h"

/* Small where nodes wait for the locks that a batch holds. */
#define RECLAIM_BATCH  256
#define VERDICT_BATCH  256
#define PROMOTE_BATCH  1000
#define TALLY_BATCH	   256
#define FOLD_BATCH	   10000
#define RETIRE_BATCH   5000
#define PRESENCE_BATCH 5000

/*
 * With its node locked, is the lease still to be reclaimed?  One that was last
 * extended before an outage is given the grace instead.
 */
static bool
sweep_confirm_expiry(Lease *lease, TimestampTz resumed_at, TimestampTz now)
{
	TimestampTz grace_until = resumed_at + clock_from_ms(settings.outage_grace);
	Job			job;

	if (!lease_reread(lease) || lease->deadline >= now)
		return false;
	if (lease->renewed_at < resumed_at && now < grace_until)
	{
		lease->deadline = grace_until;
		lease_update(lease);
		return false;
	}
	return job_find(lease->job_id, &job) && queue_find(job.queue) != NULL && job_lock(&job, LockWaitSkip);
}

static bool
sweep_reclaim(Sweep *sweep)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz resumed_at = instance_resumed_at();
	List	   *leases = lease_list_by_deadline(sweep->reclaim_from, now, RECLAIM_BATCH);
	Settlement	settlement = {0};
	TimestampTz last_deadline;
	bool		progress = false;
	ListCell   *cell;

	if (leases == NIL)
		return false;
	last_deadline = ((Lease *) llast(leases))->deadline;

	foreach(cell, leases)
		settle_add(&settlement, lfirst(cell), OUTCOME_EXPIRED, (Datum) 0, NULL);
	settle_lock(&settlement, SETTLE_IF_FREE);
	store_refresh();
	foreach(cell, settlement.endings)
	{
		Ending *ending = lfirst(cell);

		if (ending->party != NULL && !sweep_confirm_expiry(ending->lease, resumed_at, now))
			ending->party = NULL;
		progress |= ending->party != NULL || ending->lease->deadline >= now;
	}
	sweep->reclaimed += settle_run(&settlement);

	/* Many leases share a deadline.  If a whole batch is stuck, step past theirs. */
	sweep->reclaim_from = last_deadline + !progress;
	return list_length(leases) == RECLAIM_BATCH;
}

static bool
sweep_promote(Sweep *sweep)
{
	List	 *queues = queue_list();
	int		  room = PROMOTE_BATCH;
	ListCell *cell;

	foreach(cell, queues)
		room -= copies_promote(((Queue *) lfirst(cell))->queue_key, room, GetCurrentTimestamp()).count;
	return room == 0;
}

/* Time in which the server was down does not count. */
static bool
sweep_abandon_checks(Sweep *sweep)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz before = now - clock_from_ms(settings.offline_after);
	List	   *answers = answer_list_spot_checked(sweep->answers_after, before, VERDICT_BATCH);
	ListCell   *cell;

	if (answers == NIL || before < instance_resumed_at())
		return false;

	foreach(cell, answers)
	{
		const Answer *answer = lfirst(cell);
		Job			  job;

		sweep->answers_after = answer->answered_at;
		if (job_find(answer->job_id, &job) && queue_find(job.queue) != NULL && job_lock(&job, LockWaitSkip))
			conduct_deliver(requeue_abandon_check(&job, now, NIL));
		store_refresh();
	}
	return list_length(answers) == VERDICT_BATCH;
}

static bool
sweep_deliver_verdicts(Sweep *sweep)
{
	return conduct_deliver_deferred(VERDICT_BATCH);
}

static bool
sweep_fold_usage(Sweep *sweep)
{
	return usage_try_lock() && usage_fold(FOLD_BATCH) >= FOLD_BATCH;
}

static TimestampTz
sweep_cutoff(double retention)
{
	return retention < 0 ? DT_NOBEGIN : GetCurrentTimestamp() - clock_from_ms(retention);
}

/* The cutoffs stand still for a pass, or a busy server would never let it end. */
static bool
sweep_retire(Sweep *sweep)
{
	if (sweep->log_cutoff == 0)
	{
		sweep->log_cutoff = sweep_cutoff(settings.retention);
		sweep->usage_cutoff = sweep_cutoff(settings.usage_retention);
	}
	return usage_try_lock() && usage_retire(RETIRE_BATCH, sweep->log_cutoff, sweep->usage_cutoff) > 0;
}

/* What this takes from shared memory does not come back with a rollback. */
static bool
sweep_save_presence(Sweep *sweep)
{
	if (sweep->round.next_seat > roster_seats_ever_used() || !usage_try_lock())
		return false;
	usage_save_presence(sweep->round.next_seat, PRESENCE_BATCH);
	sweep->round.next_seat += PRESENCE_BATCH;
	return true;
}

/*
 * Hands retention the tallies of nodes that have completed nothing since.  It
 * goes through all the nodes, because an index would cost their updates more.
 */
static bool
sweep_close_tallies(Sweep *sweep)
{
	TimestampTz log_cutoff = sweep_cutoff(settings.retention);
	TimestampTz usage_cutoff = sweep_cutoff(settings.usage_retention);
	TimestampTz cutoff = Max(log_cutoff, usage_cutoff);
	List	   *nodes = node_list_from(sweep->round.next_node, TALLY_BATCH);
	List	   *deltas = NIL;
	ListCell   *cell;

	foreach(cell, nodes)
	{
		NodeRow *node = lfirst(cell);

		/* Taking the lock may show a newer tally. */
		if (!usage_tally_is_over(node, cutoff) || !node_lock(node, LockWaitSkip) ||
			!usage_tally_is_over(node, cutoff))
			continue;
		deltas = usage_close_tally(deltas, node);
		node_update(node);
	}
	usage_insert_all(deltas);

	if (nodes != NIL)
		sweep->round.next_node = ((NodeRow *) llast(nodes))->node_key;
	return list_length(nodes) == TALLY_BATCH;
}

/* sweep_all() keeps its locks to the end, so what may lock many nodes comes last. */
const Chore sweep_chores[SWEEP_CHORES] = {
	{sweep_reclaim},
	{sweep_promote},
	{sweep_abandon_checks},
	{sweep_deliver_verdicts},
	{sweep_fold_usage},
	{sweep_retire},
	{sweep_save_presence, .fleet_wide = true},
	{sweep_close_tallies, .fleet_wide = true},
};

/* Could a chore fall due without anybody calling first?  Retention is in no hurry, and does not count. */
bool
sweep_expects_work(void)
{
	return lease_exists(NULL) || answer_list_verdicts(1) != NIL ||
		   answer_list_spot_checked(DT_NOBEGIN, DT_NOEND, 1) != NIL;
}

/* One whole pass in the caller's transaction.  Returns the number of leases reclaimed. */
int64
sweep_all(void)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched sweep", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Sweep		  sweep = {0};

	for (int i = 0; i < SWEEP_CHORES; i++)
	{
		bool more = true;

		while (more)
		{
			more = sweep_chores[i].run(&sweep);
			store_refresh();
			MemoryContextReset(context);
		}
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return sweep.reclaimed;
}
