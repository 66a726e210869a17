/*
 * redo.c
 *     Makes a finished job unfinished again.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "engine/copies.h"
#include "engine/dependencies/reblock.h"
#include "engine/projects.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "engine/settling/conduct.h"
#include "engine/settling/expiry.h"
#include "engine/settling/redo.h"
#include "engine/settling/verdicts.h"
#include "store/cluster.h"
#include "store/dispute.h"
#include "store/event.h"
#include "store/store.h"
#include "store/stream.h"
#include "store/usage.h"

/* Keeps the job's queue and project from being dropped.  Those locks come before the job's. */
static void
redo_guard(Job *job)
{
	queues_fetch_to_add(job->queue);
	projects_readmit(job);
}

/*
 * Locks a job, and deletes its result if it is of the kind asked for.  If the job
 * has a stream, the caller has locked it, and must store it if it is closed.
 */
static bool
redo_take_result(Job *job, bool completed, Stream *stream)
{
	JobResult result;

	Assert(job->stream == NULL || stream_is_locked(stream));
	if (!job_lock(job, LockWaitBlock) || !job_find_result(job->job_id, &result) ||
		(result.state == JOB_COMPLETED) != completed)
		return false;

	/* Locking the job may have read it again. */
	projects_readmit(job);
	job_delete_result(&result);
	reblock_dependants(job, completed);

	if (job->stream != NULL && job->stream_index < stream->checked_index)
	{
		stream->checked_index = job->stream_index;
		stream->awaited_job = job->job_id;
		stream->finished = false;
	}
	return true;
}

/* The same for a single job, which the caller must own. */
static bool
redo_find_and_take_result(int64 job_id, bool completed, Job *job)
{
	JobResult result;
	Stream	  stream = {0};

	if (!job_find(job_id, job))
		return false;
	rights_require_job(job);
	if (!job_find_result(job_id, &result) || (result.state == JOB_COMPLETED) != completed)
		return false;

	redo_guard(job);
	if (job->stream != NULL && !(stream_find(job->stream, &stream) && stream_lock(&stream)))
		return false;
	if (!redo_take_result(job, completed, &stream))
		return false;

	/* Even if it is unchanged, or a sweep with an older snapshot would take the job for finished. */
	if (stream.closed)
		stream_update(&stream);
	return true;
}

static void
redo_restart(Job *job)
{
	TimestampTz now = GetCurrentTimestamp();
	int32		queue_key = queues_fetch(job->queue)->queue_key;

	Assert(job_is_locked(job));
	job->failures = 0;
	job->expiries = 0;
	job->claims = job->claim_node_key = 0;
	job->claim_account = NULL;
	if (!reblock_job(job, queue_key, now))
		copies_add(job, queue_key, job->quorum, now, now);
	job_update(job);
}

static void
redo_start_afresh(Job *job)
{
	job->error = NULL;
	expiry_watch_again(job, true, GetCurrentTimestamp());
	redo_restart(job);
}

bool
redo_retry(int64 job_id)
{
	Job job;

	/* The root has the job back, and would never hear of the result. */
	if (cluster_is_leaf())
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("jobs cannot be retried on a leaf"), errhint("Retry them on its root.")));
	if (!redo_find_and_take_result(job_id, false, &job))
		return false;
	redo_start_afresh(&job);
	return true;
}

/* For a job of a stream that the caller has locked, and must store. */
bool
redo_retry_in_stream(Job *job, Stream *stream)
{
	redo_guard(job);
	if (!redo_take_result(job, false, stream))
		return false;
	redo_start_afresh(job);
	return true;
}

static void
redo_record_rejection(const Lease *lease, const char *reason)
{
	Event event = {.kind = "reject_result",
				   .node_id = lease->node_id,
				   .queue = lease->queue,
				   .actor = GetUserNameFromId(GetUserId(), false)};

	event_add(&event, "job_id", INT8OID, Int64GetDatum(lease->job_id));
	event_add_text(&event, "reason", reason);
	event_record(&event);
}

bool
redo_reject(int64 job_id, const char *reason)
{
	Verdicts  verdicts = {CurrentMemoryContext};
	List	 *log;
	ListCell *cell;
	Job		  job;

	if (!redo_find_and_take_result(job_id, true, &job))
		return false;

	log = lease_log_of_job(job_id);
	foreach(cell, log)
	{
		Lease *lease = lfirst(cell);

		if (lease->outcome != OUTCOME_COMPLETED)
			continue;
		usage_revise_lease(lease, OUTCOME_REJECTED, reason);
		redo_record_rejection(lease, reason);
		job.failed_by = conduct_add_defeated(job.failed_by, lease->node_key);
		if (!lease->resumed)
			verdicts_add(&verdicts, lease);
	}

	dispute_note_rejection(job_id);

	job.attempts++;
	job.rejections++;
	job.error = reason != NULL ? reason : "the result was rejected";
	expiry_watch_again(&job, false, GetCurrentTimestamp());
	redo_restart(&job);
	verdicts_deliver(&verdicts);
	return true;
}
