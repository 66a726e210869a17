/*
 * borrower.c
 *     The leaf's part in a loan: takes jobs in, and lets go of them.
 *
 * A borrowed job is an ordinary job of the leaf's, with the id that it has on the
 * root.  When it leaves unfinished it is cancelled here, and if it comes back it
 * takes the place of its old row.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "cluster/wire.h"
#include "engine/copies.h"
#include "engine/projects.h"
#include "engine/queues.h"
#include "engine/settling/cancel.h"
#include "engine/settling/expiry.h"
#include "engine/settling/finish.h"
#include "engine/settling/requeue.h"
#include "shared/arrival.h"
#include "shared/board.h"
#include "store/deferred.h"
#include "store/store.h"
#include "store/usage.h"

/* Takes back the credit for a result that the root has no use for.  Nobody is blamed. */
static void
borrower_disown(Job *job)
{
	Verdicts  verdicts = {CurrentMemoryContext};
	Votes	  none = {NIL};
	JobResult result;
	List	 *log;
	ListCell *cell;

	if (!job_lock(job, LockWaitBlock) || !job_find_result(job->job_id, &result) ||
		result.state != JOB_COMPLETED)
		return;

	log = lease_log_of_job(job->job_id);
	foreach(cell, log)
	{
		if (((const Lease *) lfirst(cell))->outcome == OUTCOME_COMPLETED)
			usage_revise_lease(lfirst(cell), OUTCOME_CANCELLED, "the root had taken the job back");
	}
	job_delete_result(&result);
	store_refresh();
	finish_job(job, JOB_CANCELLED, &none, GetCurrentTimestamp(), &verdicts);
	store_refresh();
}

SQL_FUNCTION(cluster_disown, v1)
{
	Job job;

	call_begin_writing("disown()");
	if (job_find(PG_GETARG_INT64(0), &job))
		borrower_disown(&job);
	call_end();
	PG_RETURN_VOID();
}

static Job *
borrower_read_job(const WireRow *loan)
{
	const Datum *values = loan->values;
	Job			*job = palloc(sizeof(Job));

	*job = (Job){.job_id = wire_int64(loan, LOAN_JOB_ID),
				 .queue = wire_text(loan, LOAN_QUEUE),
				 .payload = values[LOAN_PAYLOAD],
				 .cost = loan->nulls[LOAN_COST] ? 1 : DatumGetFloat8(values[LOAN_COST]),
				 .owner = GetUserId(),
				 .priority = DatumGetInt32(values[LOAN_PRIORITY]),
				 .place = wire_int64(loan, LOAN_PLACE),
				 .submitted_at = wire_int64(loan, LOAN_SUBMITTED_AT),
				 .stream_index = -1,
				 .root_stream = wire_text(loan, LOAN_STREAM),
				 .root_stream_index = wire_int64(loan, LOAN_STREAM_INDEX),
				 .kept_inputs = values[LOAN_INPUTS],
				 .quorum = DatumGetInt32(values[LOAN_QUORUM]),
				 .max_attempts = DatumGetInt32(values[LOAN_MAX_ATTEMPTS]),
				 .attempts = DatumGetInt32(values[LOAN_ATTEMPTS]),
				 .failures = DatumGetInt32(values[LOAN_FAILURES]),
				 .expiries = DatumGetInt32(values[LOAN_EXPIRIES]),
				 .rejections = DatumGetInt32(values[LOAN_REJECTIONS]),
				 .lease_duration = wire_int64(loan, LOAN_LEASE_DURATION),
				 .max_runtime = wire_int64(loan, LOAN_MAX_RUNTIME),
				 .expires_at = wire_int64(loan, LOAN_EXPIRES_AT)};
	projects_join(job, projects_fetch_to_add(project_name(wire_text(loan, LOAN_PROJECT))));
	return job;
}

/*
 * The root lends a job again only if nothing that was done here stands.  But a root that
 * was restored from a backup may use an id a second time, for another job.
 */
static void
borrower_replace_earlier(Job *job)
{
	Job earlier;

	if (!job_find(job->job_id, &earlier))
		return;
	cancel_job(job->job_id);
	store_refresh();
	if (job_find(job->job_id, &earlier) && earlier.submitted_at == job->submitted_at)
	{
		borrower_disown(&earlier);
		job->failed_by = earlier.failed_by;
		job->lost_by = earlier.lost_by;
	}
	job_delete(&earlier);
	store_refresh();
}

/* A job is searched for checkpoints only if it has had more copies than its quorum. */
static void
borrower_add_resumed(Job *job, Checkpoint *checkpoint, TimestampTz now)
{
	job->copies = 1;
	copies_add(job, queues_fetch_to_add(job->queue)->queue_key, job->quorum, now, now);
	job_insert_all(list_make1(job));
	checkpoint->job_id = job->job_id;
	checkpoint_insert(checkpoint);
}

/* The jobs are of one queue. */
static void
borrower_add(const List *jobs, TimestampTz now)
{
	if (jobs == NIL)
		return;
	job_insert_all(jobs);
	copies_add_first(jobs, queues_fetch_to_add(((const Job *) linitial(jobs))->queue)->queue_key, now, now);
}

/* The loans' queues and projects must exist. */
SQL_FUNCTION(cluster_adopt, v1)
{
	Items		loans = arg_array(ARG(0, "loans"));
	TimestampTz now = GetCurrentTimestamp();
	List	   *run = NIL;

	call_begin_writing("adopt()");
	for (int i = 0; i < loans.count; i++)
	{
		Checkpoint checkpoint = {0};
		WireRow	   loan;
		Job		  *job;

		CHECK_FOR_INTERRUPTS();
		wire_deform(arg_required(loans.items[i]).value, LOAN_FIELDS, &loan);
		job = borrower_read_job(&loan);
		borrower_replace_earlier(job);
		if (job->expires_at != 0)
			expiry_watch_new(list_make1(job));
		if (wire_checkpoint(&loan, LOAN_SAVED, &checkpoint))
		{
			borrower_add_resumed(job, &checkpoint, now);
			continue;
		}
		if (run != NIL && strcmp(job->queue, ((const Job *) linitial(run))->queue) != 0)
		{
			borrower_add(run, now);
			run = NIL;
		}
		job->copies = job->quorum;
		run = lappend(run, job);
	}
	borrower_add(run, now);
	call_end();
	PG_RETURN_VOID();
}

/* Whoever deletes a single copy owns it, and several are lent only under the job's lock. */
static bool
borrower_withdraw(Job *job, Verdicts *verdicts)
{
	const Queue *queue = queue_find(job->queue);

	if (queue == NULL || !job_lock(job, LockWaitSkip))
		return false;
	store_refresh();
	return lease_list_of_jobs(&job->job_id, 1) == NIL && deferred_endings_of_job(job->job_id) == NIL &&
		   copies_list(COPY_SCHEDULED, queue->queue_key, job) == NIL &&
		   copies_withdraw(queue->queue_key, job, LockWaitSkip) > 0 &&
		   requeue_cancel(job, job->error, verdicts);
}

/* Cancels a ready job unless a node has it, or is just taking it. */
SQL_FUNCTION(cluster_withdraw, v1)
{
	Verdicts verdicts = {CurrentMemoryContext};
	Job		 job;
	bool	 withdrawn;

	call_begin_writing("withdraw()");
	withdrawn = job_find(PG_GETARG_INT64(0), &job) && borrower_withdraw(&job, &verdicts);
	verdicts_deliver(&verdicts);
	call_end();
	PG_RETURN_BOOL(withdrawn);
}

/* Nodes that ask every queue go only where there were jobs lately, and a leaf borrows only where nodes ask. */
SQL_FUNCTION(cluster_enliven, v1)
{
	const char	*name = arg_required_name(ARG(0, "queue"));
	const Queue *queue;

	call_begin_writing("enliven()");
	if ((queue = queue_find(name)) != NULL)
		arrival_note_found(queues_board(queue));
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(cluster_line, v1)
{
	LineSums line;
	Datum	 values[3];
	bool	 nulls[3] = {0};

	call_use_shared_memory();
	line = board_line_sums(board_find(PG_GETARG_INT32(0)), GetCurrentTimestamp());
	values[0] = Int64GetDatum(line.count);
	values[1] = Int64GetDatum(line.slots);
	values[2] = Float8GetDatum(line.weight);
	return rows_single(fcinfo, values, nulls, lengthof(values));
}
