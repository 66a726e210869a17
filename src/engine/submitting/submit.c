/*
 * submit.c
 *     New jobs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/copies.h"
#include "engine/dependencies/declare.h"
#include "engine/projects.h"
#include "engine/queues.h"
#include "engine/settling/expiry.h"
#include "engine/submitting/place.h"
#include "engine/submitting/streams.h"
#include "engine/submitting/submit.h"
#include "store/cluster.h"

/* Copies made at a time.  A submission may have ten million. */
#define COPIES_AT_ONCE 4096

/* What all the submission's jobs have in common. */
static Job
submit_pattern(const Submission *submission, const Queue *queue, TimestampTz now)
{
	return (Job){.stream = submission->stream,
				 .stream_index = -1,
				 .submitted_at = now,
				 .place = place_of(&queue->policy, Max(submission->run_at, now), submission->priority),
				 .cost = submission->cost,
				 .owner = GetUserId(),
				 .priority = submission->priority,
				 .quorum = submission->quorum ? submission->quorum : queue->policy.quorum,
				 .queue = queue->queue,
				 .lease_duration = submission->lease_duration,
				 .max_attempts = submission->max_attempts,
				 .expires_at = submission->expires_at,
				 .max_runtime = submission->max_runtime,
				 .idempotency_key = submission->idempotency_key};
}

/* Fills in the receipts of the jobs that the stream has already, and returns their number. */
static int
submit_recognise_resent(const Submission *submission, const Stream *stream, Receipt *receipts)
{
	int64		  first = submission->first_index;
	int			  resent;
	RowScan		  scan;
	Job			  job;
	MemoryContext context;

	if (first < 0)
		return 0;
	if (first > stream->next_index)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("first_index %lld would leave a gap in stream \"%s\"", (long long) first,
							   stream->stream),
						errdetail("The stream's next index is %lld.", (long long) stream->next_index)));

	resent = (int) Min(stream->next_index - first, submission->count);
	for (int i = 0; i < resent; i++)
		receipts[i] = (Receipt){0, first + i};

	context = AllocSetContextCreate(CurrentMemoryContext, "fairsched resent job", ALLOCSET_DEFAULT_SIZES);
	job_scan_stream(&scan, stream->stream, first, first + resent);
	while (scan_next_in(&scan, &job, context))
	{
		receipts[job.stream_index - first].job_id = job.job_id;
		MemoryContextReset(context);
	}
	scan_end(&scan);
	MemoryContextDelete(context);
	return resent;
}

/* Returns NULL if the job's idempotency key stands for an earlier one. */
static Job *
submit_make_job(const Job *pattern, Datum payload, Stream *stream, Receipt *receipt)
{
	Job *job = palloc(sizeof(Job));

	*job = *pattern;
	job->payload = payload;
	job->copies = job->quorum;
	job->job_id = job_next_id();
	*receipt = (Receipt){job->idempotency_key ? job_claim_key(job) : job->job_id, -1};
	if (receipt->job_id != job->job_id)
		return NULL;

	if (stream != NULL)
		receipt->stream_index = job->stream_index = streams_take_index(stream);
	return job;
}

/* Stores the jobs from `first` to before `end`.  Returns false if none of them was new. */
static bool
submit_some(const Submission *submission, Declaration *declaration, const Job *pattern, const Queue *queue,
			Stream *stream, Receipt *receipts, int first, int end)
{
	TimestampTz now = pattern->submitted_at;
	List	   *jobs = NIL;

	for (int i = first; i < end; i++)
	{
		Job *job = submit_make_job(pattern, submission->payloads[i], stream, &receipts[i]);

		CHECK_FOR_INTERRUPTS();
		if (job == NULL)
			continue;
		if (submission->costs != NULL)
			job->cost = submission->costs[i];
		jobs = lappend(jobs, job);
	}
	declare_jobs(declaration, jobs, queue->queue_key);
	job_insert_all(jobs);
	if (pattern->expires_at != 0)
		expiry_watch_new(jobs);
	copies_add_first(jobs, queue->queue_key, Max(submission->run_at, now), now);
	return jobs != NIL;
}

/* A leaf's jobs have the ids that they have on the root. */
static Queue *
submit_fetch_queue(const char *name)
{
	if (cluster_is_leaf())
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("jobs cannot be submitted to a leaf"), errhint("Submit them to its root.")));
	return queues_fetch_to_add(name);
}

/* Returns a receipt for each payload. */
Receipt *
submit_jobs(const Submission *submission)
{
	Queue		 *queue = submit_fetch_queue(submission->queue);
	Project		 *project = projects_fetch_to_add(submission->project);
	Declaration	  declaration = declare_begin(submission);
	Stream		 *stream = submission->stream ? streams_lock_or_create(submission->stream) : NULL;
	Receipt		 *receipts = palloc(submission->count * sizeof(Receipt));
	Job			  pattern = submit_pattern(submission, queue, GetCurrentTimestamp());
	int			  resent = stream ? submit_recognise_resent(submission, stream, receipts) : 0;
	int			  step = COPIES_AT_ONCE / pattern.quorum;
	bool		  added = false;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched submit", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	projects_join(&pattern, project);
	for (int first = resent; first < submission->count; first += step)
	{
		added |= submit_some(submission, &declaration, &pattern, queue, stream, receipts, first,
							 Min(first + step, submission->count));
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);

	if (stream != NULL && added)
		stream_update(stream);
	return receipts;
}
