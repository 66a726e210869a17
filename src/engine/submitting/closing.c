/*
 * closing.c
 *     Finds the closed streams whose jobs have all finished, and says so.
 *
 * A completion writes nothing to its stream.  Instead the sweeper moves each
 * closed stream's checked_index up to its first unfinished job, and from then on
 * asks only whether that job has finished.  So it reads each job once.
 *
 * A finished job stays finished while its stream is locked, and whoever brings
 * one back moves the index back under that lock: see engine/settling/redo.c.
 */
#include "postgres.h"

#include "commands/async.h"

#include "engine/submitting/closing.h"
#include "engine/submitting/streams.h"

#define CLOSING_CHANNEL "fairsched_streams"

#define BATCH_STREAMS 256

/* One batch checks about this many jobs, but at least a few of each stream. */
#define BATCH_JOBS 5000
#define FEW_JOBS   16

/* Past this many streams that are not done, each puts off the next round a little, to bound what they all cost. */
#define PROMPT_STREAMS	1000
#define REST_PER_STREAM 100 /* microseconds */

typedef struct Check
{
	Stream *stream;
	int		jobs_left;
	bool	cut_short;
} Check;

static bool
closing_check_job(Job *job, const JobResult *result, void *state)
{
	Check *check = state;

	/* A restore may have yet to bring some. */
	if (job->stream_index != check->stream->checked_index)
		return false;

	check->stream->awaited_job = job->job_id;
	check->cut_short = result != NULL && check->jobs_left-- <= 0;
	if (result == NULL || check->cut_short)
		return false;
	check->stream->checked_index++;
	return true;
}

static void
closing_advance(Check *check)
{
	Stream *stream = check->stream;
	Stream	before = *stream;

	Assert(stream_is_locked(stream) && stream->closed && !stream->finished);
	stream->checked_index = Max(stream->checked_index, stream->first_index);
	streams_walk(stream, stream->checked_index, stream->next_index, closing_check_job, check);
	stream->finished = stream->checked_index == stream->next_index;

	if (stream->finished || stream->checked_index != before.checked_index ||
		stream->awaited_job != before.awaited_job)
		stream_update(stream);

	/* With no payload, since any role may listen. */
	if (stream->finished)
		Async_Notify(CLOSING_CHANNEL, NULL);
}

/* The job may have been trimmed since. */
static bool
closing_still_awaits(const Stream *stream)
{
	Job job;

	return stream->awaited_job != 0 && !job_find_result(stream->awaited_job, NULL) &&
		   job_find(stream->awaited_job, &job);
}

/* Does one batch of a round through the streams that have yet to finish.  Returns true if there is more to do now. */
bool
closing_look(ClosingRound *round)
{
	Walk	  walk = {round->after, PG_INT64_MAX, BATCH_STREAMS};
	int		  jobs_left = BATCH_JOBS;
	bool	  again;
	List	 *streams;
	ListCell *cell;

	if (clock_is_within(round->rests_from, round->rest))
		return false;

	streams = stream_walk_unfinished(&walk);
	round->after = walk.after;
	foreach(cell, streams)
	{
		Check check = {lfirst(cell), Max(jobs_left, FEW_JOBS)};

		if (closing_still_awaits(check.stream))
			round->waiting++;
		else if (stream_try_lock(check.stream) && check.stream->closed && !check.stream->finished)
		{
			closing_advance(&check);
			jobs_left = Min(jobs_left, check.jobs_left);
			round->cut_short |= check.cut_short;
		}
	}
	if (walk.more)
		return true;

	again = round->cut_short;
	*round = (ClosingRound){.rests_from = GetCurrentTimestamp(),
							.rest = again ? 0 : Max(round->waiting - PROMPT_STREAMS, 0) * REST_PER_STREAM};
	return again;
}
