/*
 * finish.c
 *     The one place where a job completes, fails or is cancelled.
 *
 * Every job that finishes passes through finish_all(), so whatever must follow
 * from that belongs there.  engine/settling/redo.c is the only way back.
 */
#include "postgres.h"

#include "engine/dependencies/announce.h"
#include "engine/settling/claim.h"
#include "engine/settling/finish.h"
#include "shared/waiter.h"
#include "store/checkpoint.h"
#include "store/watch.h"

static JobResult *
finish_make_result(int64 job_id, const char *stream, JobEnd state, TimestampTz at)
{
	JobResult *result = palloc(sizeof(JobResult));

	*result = (JobResult){
		.job_id = job_id, .finished_at = at, .in_stream = stream != NULL, .state = state, .stream = stream};
	return result;
}

/* For a lease that completes its job by itself.  The job's row is neither read nor locked. */
JobResult *
finish_result_of(const Lease *lease, Datum result)
{
	JobResult *made = finish_make_result(lease->job_id, lease->stream, JOB_COMPLETED, lease->ended_at);

	Assert(lease->outcome == OUTCOME_COMPLETED && !lease->in_quorum);
	made->result = result;
	return made;
}

/* Whoever waits for one of their streams is woken at the commit. */
static void
finish_note_streams(const List *results)
{
	const char *noted = NULL;
	ListCell   *cell;

	foreach(cell, results)
	{
		const char *stream = ((const JobResult *) lfirst(cell))->stream;

		if (stream != NULL && (noted == NULL || strcmp(stream, noted) != 0))
			waiter_note_stream(noted = stream);
	}
}

/* Takes a list of JobResult.  None of the jobs may have a copy that is queued or leased. */
void
finish_all(const List *results)
{
	job_insert_results(results);
	announce_results(results);
	finish_note_streams(results);
}

/* Finishes and stores a job whose lock the caller holds.  Unless it completes, job->error says why. */
void
finish_job(Job *job, JobEnd state, const Votes *votes, TimestampTz now, Verdicts *verdicts)
{
	JobResult *result = finish_make_result(job->job_id, job->stream, state, now);

	Assert(job_is_locked(job));
	if (state == JOB_COMPLETED)
	{
		Assert(votes->agreeing >= job->quorum);

		/* Retention relies on a job finishing at the same time as its last lease. */
		result->finished_at = votes_last_cast(votes);
		result->result = votes->leader->result;
		claim_check_quorum(job, verdicts);
	}
	else if (state == JOB_FAILED)
	{
		Assert(job->error != NULL);
		result->error = job->error;
		job->attempts += votes->answers != NIL;
	}
	else
		result->error = job->error;

	finish_all(list_make1(result));
	job_update(job);
	votes_close(job, votes, state, verdicts);
	checkpoint_delete_of_job(job->job_id);
	watch_delete_of_job(job->job_id);
}
