/*
 * sweep.c
 *     The work that no caller asks for.
 *
 * Whatever is locked, or lacks a row that a restore may yet bring, is left for
 * a later pass.  Where a lock cannot be passed over, as on a whole table, the
 * batch gives up after a moment and the other chores go on.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "engine/contention.h"
#include "engine/leasing/promotion.h"
#include "engine/retention.h"
#include "engine/settling/expiry.h"
#include "engine/settling/race.h"
#include "engine/settling/requeue.h"
#include "engine/settling/review.h"
#include "engine/submitting/closing.h"
#include "engine/sweep.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/roster.h"
#include "store/answer.h"
#include "store/cluster.h"
#include "store/deferred.h"
#include "store/failing.h"
#include "store/queue.h"
#include "store/step.h"
#include "store/store.h"
#include "store/usage.h"

/* Small where nodes wait for the locks that a batch holds. */
#define VERDICT_BATCH  256
#define PROMOTE_BATCH  1000
#define TALLY_BATCH	   256
#define FOLD_BATCH	   10000
#define RETIRE_BATCH   5000
#define PRESENCE_BATCH 5000

/* In milliseconds.  Between these it is a twentieth of sweep_interval, so that all chores may wait in one pass. */
#define SHORTEST_LOCK_WAIT 10
#define LONGEST_LOCK_WAIT  50

/* A snapshot is old once this many transactions have begun since. */
#define OLD_SNAPSHOT_AGE 32

/* Clears the mark, so that after a batch that fails the walk begins afresh. */
static Walk
sweep_resume_walk(IndexPosition *mark, int64 before)
{
	Walk walk = {*mark, before, VERDICT_BATCH};

	*mark = (IndexPosition){0};
	return walk;
}

/* Returns true if there is more. */
static bool
sweep_mark_walk(IndexPosition *mark, const Walk *walk)
{
	if (walk->more)
		*mark = walk->after;
	return walk->more;
}

static bool
sweep_reclaim(Sweep *sweep)
{
	return reclaim_batch(&sweep->reclaim);
}

static bool
sweep_recover_reclaim(Sweep *sweep)
{
	return reclaim_recover(&sweep->reclaim);
}

static bool
sweep_reclaim_silent(Sweep *sweep)
{
	return reclaim_silent_batch(&sweep->silent);
}

static bool
sweep_recover_silent(Sweep *sweep)
{
	return reclaim_recover(&sweep->silent);
}

static bool
sweep_check_deadlines(Sweep *sweep)
{
	return reclaim_check_deadlines(&sweep->marks.deadlines);
}

static bool
sweep_cancel_expired(Sweep *sweep)
{
	Walk walk = sweep_resume_walk(&sweep->marks.walks.expiries, GetCurrentTimestamp());

	expiry_cancel_batch(&walk);
	return sweep_mark_walk(&sweep->marks.walks.expiries, &walk);
}

static bool
sweep_promote(Sweep *sweep)
{
	return promotion_sweep(PROMOTE_BATCH) == PROMOTE_BATCH;
}

static bool
sweep_decide_jobs(Sweep *sweep)
{
	Walk walk = sweep_resume_walk(&sweep->marks.walks.endings, PG_INT64_MAX);

	race_decide_deferred(deferred_walk_endings(&walk));
	return sweep_mark_walk(&sweep->marks.walks.endings, &walk);
}

/* Time in which the server was down does not count. */
static bool
sweep_abandon_checks(Sweep *sweep)
{
	TimestampTz now = GetCurrentTimestamp();
	Walk  walk = sweep_resume_walk(&sweep->marks.walks.answers, now - clock_from_ms(settings.offline_after));
	List *answers;
	ListCell *cell;

	if (walk.before < instance_resumed_at())
		return false;

	answers = answer_walk_spot_checked(&walk);
	foreach(cell, answers)
	{
		const Answer *answer = lfirst(cell);
		Job			  job;

		if (job_find(answer->job_id, &job) && queue_find(job.queue) != NULL && job_lock(&job, LockWaitSkip))
			requeue_abandon_check(&job, now);
		store_refresh();
	}
	return sweep_mark_walk(&sweep->marks.walks.answers, &walk);
}

static bool
sweep_finish_streams(Sweep *sweep)
{
	return closing_look(&sweep->marks.closing);
}

static bool
sweep_move_dependants(Sweep *sweep)
{
	return steps_run_batch(&sweep->steps, &sweep->marks.walks);
}

static bool
sweep_deliver_verdicts(Sweep *sweep)
{
	Walk walk = sweep_resume_walk(&sweep->marks.walks.verdicts, PG_INT64_MAX);

	verdicts_deliver_deferred(deferred_walk_verdicts(&walk));
	return sweep_mark_walk(&sweep->marks.walks.verdicts, &walk);
}

static bool
sweep_watch_cluster(Sweep *sweep)
{
	return cluster_is_installed() && cluster_watch(instance_resumed_at());
}

static bool
sweep_review_projects(Sweep *sweep)
{
	return review_all();
}

/*
 * Every update of a total reads all of its versions.  So while an old snapshot
 * keeps those of the last time, the totals rest: adding up would free nothing,
 * and the views are exact without it.
 */
static bool
sweep_lock_totals(Sweep *sweep)
{
	TransactionId added_up_before = sweep->marks.added_up_before;
	TransactionId next = ReadNextTransactionId();
	TransactionId horizon = usage_horizon();

	if (!TransactionIdPrecedes(horizon, added_up_before) || TransactionIdFollows(added_up_before, next))
		sweep->marks.added_up_before = InvalidTransactionId;
	sweep->totals_rest =
		TransactionIdIsValid(sweep->marks.added_up_before) && next - horizon > OLD_SNAPSHOT_AGE;
	return !sweep->totals_rest && usage_try_lock();
}

static bool
sweep_fold_usage(Sweep *sweep)
{
	Walk walk = {sweep->marks.folded, PG_INT64_MAX, FOLD_BATCH};

	if (!sweep_lock_totals(sweep))
		return false;
	usage_fold(&walk);
	sweep->marks.folded = walk.more ? walk.after : (IndexPosition){0};
	return walk.more;
}

static bool
sweep_retire_usage(Sweep *sweep)
{
	return sweep_lock_totals(sweep) && usage_retire(RETIRE_BATCH, sweep->log_cutoff, sweep->usage_cutoff) > 0;
}

static bool
sweep_forget_leases(Sweep *sweep)
{
	return !cluster_has_unsent(sweep->log_cutoff) &&
		   retention_forget(RETAINED_LEASES, &sweep->marks, sweep->log_cutoff);
}

static bool
sweep_forget_jobs(Sweep *sweep)
{
	return !cluster_has_unsent(sweep->log_cutoff) &&
		   retention_forget(RETAINED_JOBS, &sweep->marks, sweep->log_cutoff);
}

static bool
sweep_forget_events(Sweep *sweep)
{
	return retention_forget(RETAINED_EVENTS, &sweep->marks, sweep->log_cutoff);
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
	TimestampTz cutoff = Max(sweep->log_cutoff, sweep->usage_cutoff);
	List	   *nodes = node_list_from(sweep->round.next_node, TALLY_BATCH);
	List	   *deltas = NIL;
	ListCell   *cell;

	foreach(cell, nodes)
	{
		NodeRow *node = lfirst(cell);

		/* Taking the lock may show a newer tally. */
		if (!usage_tally_is_over(node, cutoff) || !contention_may_lock_bystander(node) ||
			!node_lock(node, LockWaitSkip) || !usage_tally_is_over(node, cutoff))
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
	{sweep_reclaim_silent, sweep_recover_silent},
	{sweep_reclaim, sweep_recover_reclaim},
	{sweep_check_deadlines},
	{sweep_cancel_expired},
	{sweep_promote},
	{sweep_decide_jobs},
	{sweep_abandon_checks},
	{sweep_finish_streams},
	{sweep_move_dependants},
	{sweep_deliver_verdicts},
	{sweep_review_projects},
	{sweep_watch_cluster},
	{sweep_fold_usage},
	{sweep_retire_usage},
	{sweep_forget_leases},
	{sweep_forget_jobs},
	{sweep_forget_events},
	{sweep_save_presence, .fleet_wide = true},
	{sweep_close_tallies, .fleet_wide = true},
};

/* The setting is in milliseconds, or negative for ever. */
static TimestampTz
sweep_cutoff(double retention)
{
	return retention < 0 ? DT_NOBEGIN : GetCurrentTimestamp() - clock_from_ms(retention);
}

/* The cutoffs stand still for a pass, or a busy server would never let it end. */
void
sweep_begin(Sweep *sweep)
{
	sweep->marks = instance_sweep_marks();
	sweep->steps.steps_after = sweep->marks.walks.steps;
	sweep->log_cutoff = sweep_cutoff(settings.retention);
	sweep->usage_cutoff = sweep_cutoff(settings.usage_retention);
}

/* Does one batch of a chore, and returns true if there is more.  A lock that it cannot get raises 55P03. */
bool
sweep_run(Sweep *sweep, const Chore *chore)
{
	int	 wait = settings.sweep_interval > 0 ? settings.sweep_interval / 20 : LONGEST_LOCK_WAIT;
	int	 nest_level = NewGUCNestLevel();
	bool more;

	set_config_option("lock_timeout", psprintf("%d", Min(Max(wait, SHORTEST_LOCK_WAIT), LONGEST_LOCK_WAIT)),
					  PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	more = chore->run(sweep);
	store_resume(store_suspend()); /* its triggers belong to the batch, and may wait too */
	AtEOXact_GUC(true, nest_level);
	return more;
}

/* A pass is finished if no chore had more to do. */
void
sweep_end(Sweep *sweep, bool finished)
{
	if (finished && !TransactionIdIsValid(sweep->marks.added_up_before))
		sweep->marks.added_up_before = ReadNextTransactionId();
	instance_set_sweep_marks(&sweep->marks);
}

/* Could a chore fall due without anybody calling first?  Retention is in no hurry, and does not count. */
bool
sweep_expects_work(void)
{
	return lease_any_may_be_open() || answer_any_may_be_spot_checked() || deferred_any_may_exist() ||
		   failing_any_exists() || step_any_may_exist() || expiry_may_be_near();
}

typedef struct Batch
{
	Sweep		*sweep;
	const Chore *chore;
	bool		 more;
} Batch;

static bool
sweep_attempt(void *argument)
{
	Batch *batch = argument;

	batch->more = sweep_run(batch->sweep, batch->chore);
	return true;
}

/* As sweep_run(), in a subtransaction, so that a lock that it cannot get costs only this batch. */
static bool
sweep_run_unless_locked(Sweep *sweep, const Chore *chore)
{
	MemoryContext context = CurrentMemoryContext;
	StoreAccess	  access = store_access();
	Batch		  batch = {sweep, chore};

	PG_TRY();
	{
		store_attempt(sweep_attempt, &batch);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		store_resume((StoreCall){access});
		batch.more = chore->recover != NULL && chore->recover(sweep);
	}
	PG_END_TRY();
	return batch.more;
}

/* One whole pass in the caller's transaction.  Returns the number of leases reclaimed. */
int64
sweep_all(void)
{
	Sweep		 *sweep = palloc0(sizeof(Sweep));
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched sweep", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	sweep_begin(sweep);
	retention_hurry(&sweep->marks);
	sweep->marks.closing = (ClosingRound){0};
	sweep->marks.walks = (WalkMarks){0};
	sweep->steps = (StepsPass){0};
	for (int i = 0; i < SWEEP_CHORES; i++)
	{
		/* A round would read every version of every node, only to add to the totals. */
		bool more = !(sweep_chores[i].fleet_wide && sweep->totals_rest);

		while (more)
		{
			more = sweep_run_unless_locked(sweep, &sweep_chores[i]);
			MemoryContextReset(context);
		}
	}
	sweep_end(sweep, true);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return sweep->reclaim.reclaimed + sweep->silent.reclaimed;
}
