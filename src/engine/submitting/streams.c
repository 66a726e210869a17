/*
 * streams.c
 *     Jobs whose results are read in the order of submission.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/dependencies/removal.h"
#include "engine/rights.h"
#include "engine/settling/cancel.h"
#include "engine/settling/redo.h"
#include "engine/submitting/streams.h"
#include "shared/waiter.h"
#include "store/store.h"

typedef struct Reading
{
	const StreamRead *read;
	int32			  rows;
} Reading;

typedef struct Retry
{
	Stream *stream;
	int64	jobs;
} Retry;

typedef struct Visit
{
	JobVisitor visit;
	void	  *state;
} Visit;

static Stream *
streams_find(const char *name)
{
	Stream *stream = palloc(sizeof(Stream));

	if (!stream_find(name, stream))
		return NULL;
	rights_require(stream->owner, "stream", name);
	return stream;
}

/* Returns the stream that was found by this name, unless there was none. */
Stream *
streams_require(Stream *stream, const char *name)
{
	if (stream == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("stream \"%s\" does not exist", name),
						errhint("A stream is created by submitting a job to it.")));
	return stream;
}

/* NULL if there is none. */
Stream *
streams_lock(const char *name)
{
	Stream *stream = streams_find(name);

	return stream != NULL && stream_lock(stream) ? stream : NULL;
}

Stream *
streams_lock_or_create(const char *name)
{
	Stream *stream;

	while ((stream = streams_lock(name)) == NULL)
		stream_insert_if_new(name, GetUserId());
	return stream;
}

/* The caller must store the stream. */
int64
streams_take_index(Stream *stream)
{
	Assert(stream_is_locked(stream));
	if (stream->closed)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("stream \"%s\" is closed", stream->stream)));
	return stream->next_index++;
}

/* Visits jobs in order, in memory that does not grow with the stream. */
void
streams_walk(const Stream *stream, int64 from_index, int64 before_index, StreamVisitor visitor, void *state)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched stream", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = CurrentMemoryContext;
	bool		  more = true;
	RowScan		  scan;

	job_scan_stream(&scan, stream->stream, from_index, before_index);
	while (more)
	{
		Job		  job;
		JobResult result;

		more = scan_next_in(&scan, &job, context);
		MemoryContextSwitchTo(context);
		more = more && visitor(&job, job_find_result(job.job_id, &result) ? &result : NULL, state);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
	}
	scan_end(&scan);
	MemoryContextDelete(context);
}

static bool
streams_read_job(Job *job, const JobResult *result, void *state)
{
	Reading *reading = state;

	if (result == NULL)
		return false;
	reading->read->reader(job, result, reading->read->state);
	return ++reading->rows < reading->read->max_rows;
}

/*
 * Returns false if there is no result yet, and one may still come.  Indexes are
 * taken in the order of commit, so no snapshot can see a gap.
 */
bool
streams_read(const StreamRead *read)
{
	Stream *stream = streams_require(streams_find(read->stream), read->stream);
	Reading reading = {read};

	if (read->from_index < stream->first_index)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("index %lld of stream \"%s\" has been trimmed", (long long) read->from_index,
							   read->stream),
						errhint("Read from index %lld on.", (long long) stream->first_index)));

	streams_walk(stream, read->from_index, stream->next_index, streams_read_job, &reading);
	return reading.rows > 0 || (stream->closed && read->from_index >= stream->next_index);
}

static bool
streams_await_job(Job *job, const JobResult *result, void *stream)
{
	((Stream *) stream)->awaited_job = job->job_id;
	return false;
}

void
streams_close(const char *name)
{
	Stream *stream = streams_require(streams_lock(name), name);

	/* If all streams began with the same awaited job, the sweeper could not jump over their dead entries. */
	if (!stream->closed)
		streams_walk(stream, stream->first_index, stream->next_index, streams_await_job, stream);
	stream->closed = true;
	stream_update(stream);
	waiter_note_stream(name);
}

static bool
streams_delete_job(Job *job, const JobResult *result, void *state)
{
	Removal *removal = state;

	if (result == NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("index %lld of stream \"%s\" has not finished", (long long) job->stream_index,
							   job->stream),
						errhint("Trim no further than next_unfinished_index in fairsched.stream_status.")));
	removal->stream->trimmed[result->state]++;
	job_delete(job);
	removal_of_job(removal, job);
	return true;
}

/* Under the stream's lock a finished job stays finished. */
static void
streams_delete_jobs(Stream *stream, int64 before_index, bool dropping)
{
	Removal removal = {stream, dropping};

	removal_begin(&removal);
	streams_walk(stream, stream->first_index, before_index, streams_delete_job, &removal);
}

void
streams_trim(const char *name, int64 before_index)
{
	Stream *stream = streams_require(streams_lock(name), name);

	before_index = Min(before_index, stream->next_index);
	if (before_index <= stream->first_index)
		return;

	streams_delete_jobs(stream, before_index, false);
	stream->first_index = before_index;
	stream_update(stream);
}

static bool
streams_visit_unfinished(Job *job, const JobResult *result, void *state)
{
	const Visit *visit = state;

	if (result == NULL)
		visit->visit(job, visit->state);
	return true;
}

/* A JobWalk over a stream that the caller has locked. */
static void
streams_walk_unfinished(const void *source, JobVisitor visit, void *state)
{
	const Stream *stream = source;

	streams_walk(stream, Max(stream->first_index, stream->checked_index), stream->next_index,
				 streams_visit_unfinished, &(Visit){visit, state});
}

/* Returns the number of jobs that were cancelled. */
int64
streams_cancel(const char *name)
{
	Stream	*stream = streams_require(streams_lock(name), name);
	Verdicts verdicts = {CurrentMemoryContext};
	int64	 cancelled = cancel_jobs(streams_walk_unfinished, stream, &verdicts);

	verdicts_deliver(&verdicts);
	return cancelled;
}

static bool
streams_retry_job(Job *job, const JobResult *result, void *state)
{
	Retry *retry = state;

	if (result != NULL && result->state != JOB_COMPLETED)
		retry->jobs += redo_retry_in_stream(job, retry->stream);
	return true;
}

/* Returns the number of jobs that were brought back. */
int64
streams_retry(const char *name)
{
	Stream *stream = streams_require(streams_lock(name), name);
	Retry	retry = {stream};

	streams_walk(stream, stream->first_index, stream->next_index, streams_retry_job, &retry);
	if (retry.jobs > 0)
		stream_update(stream);
	return retry.jobs;
}

void
streams_drop(const char *name)
{
	Stream	*stream = streams_require(streams_lock(name), name);
	Verdicts verdicts = {CurrentMemoryContext};

	cancel_jobs(streams_walk_unfinished, stream, &verdicts);
	streams_delete_jobs(stream, stream->next_index, true);
	stream_delete(stream);
	waiter_note_stream(name);
	verdicts_deliver(&verdicts);
}
