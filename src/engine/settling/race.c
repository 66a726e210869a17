/*
 * race.c
 *     Ends the race between a straggler and its backup.
 *
 * A lease that may race tries its job's lock before it completes.  If it gets that, and
 * the job has had no backup, the job finishes as any other does.  Otherwise the result is
 * kept as an answer, like a vote.  While the other lease is open the job cannot finish, so
 * the answer leaves a deferred ending.
 *
 * Taking the other lease back locks it, and its node must not wait for this one's
 * transaction.  So that is done as the transaction commits, or else by the sweeper.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "engine/call.h"
#include "engine/contention.h"
#include "engine/quorum.h"
#include "engine/settling/race.h"
#include "engine/settling/requeue.h"
#include "engine/settling/settle.h"
#include "store/answer.h"
#include "store/deferred.h"
#include "store/store.h"

/* Further jobs of one transaction are left to the sweeper. */
#define MAX_AT_COMMIT 1000

/* Of int64 pointers: the jobs that this transaction may have won.  In TopTransactionContext. */
static List *at_commit;

/* A lease that another transaction keeps stays open, and the job stays undecided. */
static void
race_supersede(const Job *job, int *pauses_left, Verdicts *verdicts)
{
	bool busy;

	Assert(job_is_locked(job) && !job_needs_agreement(job));
	do
	{
		List	 *leases = lease_list_of_jobs(&job->job_id, 1);
		ListCell *cell;

		busy = false;
		foreach(cell, leases)
			busy |= !settle_take_back(lfirst(cell), OUTCOME_SUPERSEDED, verdicts);
		busy = busy && contention_pause(pauses_left);
		store_refresh();
	} while (busy);
}

/* As requeue_decide_deferred(), after ending the leases that those endings have beaten. */
void
race_decide_deferred(const List *endings)
{
	Verdicts  verdicts = {CurrentMemoryContext};
	int		  pauses_left = CONTENTION_PAUSES;
	ListCell *cell;

	foreach(cell, endings)
	{
		const Lease *ending = lfirst(cell);
		Job			 job;

		/* Since the ending was read, the job may have finished and been started again. */
		if (ending->outcome == OUTCOME_PENDING && job_find(ending->job_id, &job) && job.raced &&
			job_lock(&job, LockWaitSkip) && !job_needs_agreement(&job) && answer_list(job.job_id) != NIL)
			race_supersede(&job, &pauses_left, &verdicts);
	}
	requeue_decide_deferred(endings);
	verdicts_deliver(&verdicts);
}

/* Whatever the event, the list is forgotten: its memory goes with the transaction. */
static void
race_end_transaction(XactEvent event, void *arg)
{
	List	 *job_ids = at_commit;
	List	 *endings = NIL;
	ListCell *cell;

	at_commit = NIL;
	if (job_ids == NIL || event != XACT_EVENT_PRE_COMMIT || !call_begin_committing())
		return;

	store_refresh();
	foreach(cell, job_ids)
		endings = list_concat(endings, deferred_endings_of_job(*(const int64 *) lfirst(cell)));
	race_decide_deferred(endings);
	call_end_committing();
}

/* Not above READ COMMITTED, where a heartbeat of the other node since the snapshot would fail the commit. */
void
race_decide_at_commit(int64 job_id)
{
	static bool	  registered;
	MemoryContext caller;

	if (IsolationUsesXactSnapshot() || list_length(at_commit) >= MAX_AT_COMMIT)
		return;
	if (!registered)
		RegisterXactCallback(race_end_transaction, NULL);
	registered = true;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	at_commit = lappend(at_commit, memcpy(palloc(sizeof(int64)), &job_id, sizeof(int64)));
	MemoryContextSwitchTo(caller);
}
