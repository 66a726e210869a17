/*
 * source.c
 *     Which job: a queue's ready jobs in their order, as one node may have them.
 *
 * The source knows nothing of turns.  One scan of the index serves both to count
 * jobs and to take them.  It reads ahead only as far as a question needs, and locks
 * nothing before source_take(), so a refusal writes nothing.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "engine/leasing/promotion.h"
#include "engine/leasing/source.h"
#include "engine/quorum.h"
#include "store/store.h"

/* Scheduled jobs that one request makes ready.  The sweeper does the rest. */
#define PROMOTE_BATCH 256

/* A reader that verifies the hints counts this many rows. */
#define VERIFY_COUNT 1024

/*
 * A fast account can answer far more jobs than its checkers have reached, and
 * their other copies then fill the front of the queue.  It passes each of those
 * once, and leaves a bookmark.  Later requests look at the first few jobs, then
 * at a few behind the bookmark, in case one has come back, and then go on from
 * it.  So a request's cost does not grow with the jobs passed.
 */
#define PASS_AT_FRONT 16
#define PASS_AGAIN	  16

/* An account that asks seldom looks at more of them each time. */
#define SELDOM				 (USECS_PER_SEC / 2)
#define PASS_AGAIN_IF_SELDOM 256

/* Counts with a scan of its own, which keeps no row.  Returns the position of the first. */
static Position
source_recount(JobSource *source, int64 limit)
{
	Position  first = POSITION_END;
	int64	  rows = 0;
	int64	  free = 0;
	ReadyScan scan;
	Copy	  copy;

	copy_scan_ready(&scan, source->taker.queue->queue_key, &source->hint->ready, PG_INT32_MAX);
	for (; free < limit && copy_next_ready(&scan, &copy); rows++)
	{
		first = position_earlier(first, copy_position(&copy));
		free += !scan.scan.doomed;
	}
	copy_end_ready(&scan);

	source->count = free + source->taken;
	source->counted_all = free < limit;
	if (source->taken == 0)
	{
		source->lesson.count = rows;
		source->lesson.counted_all = source->counted_all;
	}
	return first;
}

/* The hint covers everything this once.  What is found stands in for it. */
static void
source_verify(JobSource *source)
{
	BacklogHint *hint = source->hint;

	spans_drop_before(&hint->ready, source_recount(source, VERIFY_COUNT));
	source->lesson.verified_in = GetCurrentTimestamp() - source->taker.now;
	if (!source->counted_all && hint->count > source->count)
	{
		source->count = hint->count;
		source->counted_all = hint->counted_all;
	}
}

/* The hint must have been taken just now.  wanted is the number of jobs that the node may take. */
void
source_open(JobSource *source, Taker taker, BacklogHint *hint, int wanted, bool dry_run)
{
	int32		  queue_key = taker.queue->queue_key;
	BacklogLesson lesson = {.read_ready = true, .first_ready = POSITION_END};
	Promotion	  promotion =
		promotion_run(queue_key, hint, &lesson, Max(wanted, PROMOTE_BATCH), dry_run, taker.now);

	/* The ring is left as it is, since clearing it would slow every refusal. */
	memset(source, 0, offsetof(JobSource, ahead));
	source->next_due = promotion.next_due;
	source->due = dry_run ? promotion.count : 0;
	source->lesson = lesson;
	source->taker = taker;
	source->hint = hint;
	source->dry_run = dry_run;
	source->count = hint->count;
	source->counted_all = hint->counted_all;
	source->passes_left = PASS_AT_FRONT;

	if (hint->ready.count > 0)
		store_refresh();
	if (hint->verifying)
		source_verify(source);
	copy_scan_ready(&source->scan, queue_key, &hint->ready, wanted);
}

/* Reads until this many copies lie ahead.  Rows that others are taking are as good as gone. */
static void
source_read_ahead(JobSource *source, int64 count)
{
	Assert(count <= (int64) lengthof(source->ahead));
	while (!source->exhausted && source->count_ahead < count)
	{
		Copy *copy = &source->ahead[(source->first_ahead + source->count_ahead) % lengthof(source->ahead)];

		source->exhausted = !copy_next_ready(&source->scan, copy);
		if (source->exhausted)
			break;
		if (source->seen++ == 0)
			source->lesson.first_ready = copy_position(copy);
		source->count_ahead += !source->scan.scan.doomed;
	}
}

static void
source_step(JobSource *source)
{
	source->first_ahead = (source->first_ahead + 1) % (int) lengthof(source->ahead);
	source->count_ahead--;
	source->offer = NULL;
}

/* Goes on from there, unless that is behind the job which was just passed. */
static void
source_jump(JobSource *source, Position passed, Position to)
{
	Spans spans = source->hint->ready;

	if (!position_precedes(position_after(passed), to))
		return;
	spans_drop_before(&spans, to);
	copy_end_ready(&source->scan);
	copy_scan_ready(&source->scan, source->taker.queue->queue_key, &spans, PG_INT32_MAX);
	source->count_ahead = 0;
	source->exhausted = false;
	source->jumped = true;
}

/* A serializable transaction must read every row that it relies on. */
static void
source_follow_bookmark(JobSource *source, Position passed)
{
	Bookmark *bookmark = &source->bookmark;

	source->passing = PASSING_NEW;
	if (!bookmark_find(source->taker.queue->queue_key, source->taker.node->account, bookmark) ||
		IsolationIsSerializable())
		return;

	source->passing = PASSING_AGAIN;
	source->passes_left = source->taker.now - bookmark->left_at >= SELDOM ? PASS_AGAIN_IF_SELDOM : PASS_AGAIN;
	source_jump(source, passed, bookmark->unchecked);
}

/* Once it has looked at all that lies behind the bookmark, the next request begins those again. */
static void
source_note_reached(JobSource *source, Position reached)
{
	if (source->passing == PASSING_AGAIN && !position_precedes(reached, source->bookmark.unpassed))
	{
		source->bookmark.unchecked = POSITION_BEGINNING;
		source->passing = PASSING_NEW;
	}
}

/* Moves through the stages of passing, after one more job. */
static void
source_note_passed(JobSource *source, Position passed)
{
	Bookmark *bookmark = &source->bookmark;

	if (source->passing == PASSING_FRONT)
	{
		if (--source->passes_left == 0)
			source_follow_bookmark(source, passed);
	}
	else if (source->passing == PASSING_AGAIN)
	{
		bookmark->unchecked = position_after(passed);
		if (--source->passes_left > 0)
			return;
		source->passing = PASSING_NEW;
		source_jump(source, passed, bookmark->unpassed);
	}
	else
		bookmark->unpassed = position_later(bookmark->unpassed, position_after(passed));
}

/* Looks up the copy's job.  NULL if the node may not have it, or it has gone, or a restore has yet to bring it. */
static Offer *
source_vet(JobSource *source, const Copy *copy)
{
	Offer *offer = palloc(sizeof(Offer));
	Bar	   bar;

	offer->copy = *copy;
	if (!job_find_at(copy->job_id, copy->record, &offer->job))
		return NULL;
	if ((bar = bar_of(&source->taker, &offer->job, copy->ready_at)) == BAR_NONE)
		return offer;

	if (source->bar <= BAR_HOLDS_A_COPY && bar > source->bar)
	{
		source->bar = bar;
		source->barred_job = copy->job_id;
	}
	return NULL;
}

/* However many jobs are passed, they take the memory of one. */
static bool
source_is_barred(JobSource *source, const Copy *copy)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched source", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool		  barred = source_vet(source, copy) == NULL;

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return barred;
}

/* The first job that the node may have, or NULL.  It is the same until it is taken. */
Offer *
source_next(JobSource *source)
{
	while (source->offer == NULL)
	{
		Copy copy;
		bool sibling;

		source_read_ahead(source, 1);
		source_note_reached(source, source->count_ahead == 0
										? POSITION_END
										: copy_position(&source->ahead[source->first_ahead]));
		if (source->count_ahead == 0)
			break;
		copy = source->ahead[source->first_ahead];
		sibling = copy.job_id == source->last_passed;
		if (!sibling && (source->passing == PASSING_FRONT || !source_is_barred(source, &copy)))
			source->offer = source_vet(source, &copy);
		if (source->offer != NULL)
			break;

		source_step(source);
		source->passed++;
		source->last_passed = copy.job_id;
		if (!sibling)
			source_note_passed(source, copy_position(&copy));
	}

	/* A run of jobs behind the bookmark may have come back together. */
	if (source->offer != NULL && source->passing == PASSING_AGAIN)
		source->passes_left = Max(source->passes_left, PASS_AGAIN);
	return source->offer;
}

/* The jobs that are ready for anyone, counted only as far as needed. */
int64
source_count(JobSource *source, int64 needed)
{
	int64 left = source->count - source->taken;

	needed -= source->due;
	if (!source->jumped && (needed <= SOURCE_COUNT_EXACTLY || source->exhausted))
	{
		source_read_ahead(source, Min(needed - source->passed, SOURCE_COUNT_EXACTLY));
		return source->passed + source->count_ahead + source->due;
	}

	/* Twice as far as needed, so that the next requests need not count again. */
	if (left < needed && !(source->counted_all && left > SOURCE_COUNT_EXACTLY))
		source_recount(source, 2 * needed);
	return Max(source->count - source->taken, source->count_ahead) + source->due;
}

/*
 * Claims the job that source_next() returned, unless a rival is first.  A job
 * with several copies is locked, or two nodes of one account could each take one.
 */
bool
source_take(JobSource *source)
{
	Offer *offer = source->offer;

	Assert(offer != NULL && !source->dry_run && node_is_locked(source->taker.node));
	source_step(source);
	if (job_has_several_copies(&offer->job))
	{
		store_refresh();
		if (!job_find(offer->copy.job_id, &offer->job) || !job_lock(&offer->job, LockWaitSkip) ||
			bar_has_a_copy(source->taker.node, &offer->job))
			return false;
	}
	if (!copy_delete(COPY_READY, &offer->copy, LockWaitSkip))
		return false;
	source->taken++;
	return true;
}

/* Completes the lesson, which the caller passes on to the board. */
void
source_close(JobSource *source)
{
	Bookmark *bookmark = &source->bookmark;

	copy_end_ready(&source->scan);
	source->lesson.read_ready = source->seen > 0 || source->exhausted;
	if (source->exhausted && !source->jumped)
	{
		source->lesson.count = source->seen;
		source->lesson.counted_all = true;
	}
	if (source->passing == PASSING_FRONT || source->dry_run)
		return;

	bookmark->left_at = source->taker.now;
	bookmark_leave(bookmark);
}
