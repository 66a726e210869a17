/*
 * reader.c
 *     One project's ready jobs in their order, as one node may have them.  For the job source's own use.
 *
 * One scan of the index serves both to count jobs and to take them.  It reads
 * ahead only as far as a question needs, and locks nothing before reader_take(),
 * so a refusal writes nothing.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "engine/leasing/reader.h"
#include "engine/limits.h"
#include "engine/quorum.h"
#include "store/store.h"

/* How many rows are counted to see that the running count is not far too low, or to keep it ahead of need. */
#define CHECK_COUNT 1024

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

/*
 * A whole batch may expire at once, and then bars more accounts than there are
 * bookmarks.  The sweeper is clearing it away, so a request gives up after this many.
 */
#define PASS_EXPIRED 1024

/* Counts with a scan of its own, which keeps no row. */
static void
reader_recount(Reader *reader, int64 limit)
{
	int64	  rows = 0;
	int64	  free = 0;
	ReadyScan scan;

	copy_count_ready(&scan, reader->taker.queue->queue_key, reader->hint->project_key, &reader->hint->spans);
	for (; free < limit && copy_pass_ready(&scan); rows++)
		free += !scan.scan.doomed;
	copy_end_ready(&scan);

	reader->count = free + reader->taken;
	reader->counted_all = free < limit;
	if (reader->taken == 0)
	{
		reader->lesson.count = rows;
		reader->lesson.counted_all = reader->counted_all;
	}
}

/* Rows that came by another road are missing from the running count. */
void
reader_check_count(Reader *reader)
{
	reader_recount(reader, CHECK_COUNT);
	if (!reader->counted_all && reader->hint->count > reader->count)
	{
		reader->count = reader->hint->count;
		reader->counted_all = reader->hint->counted_all;
	}
}

/* The hint must have been taken just now.  wanted is about how many jobs will be taken. */
void
reader_open(Reader *reader, Taker taker, const BacklogHint *hint, int wanted)
{
	memset(reader, 0, offsetof(Reader, ahead));
	reader->lesson.first = POSITION_END;
	reader->project_key = hint->project_key;
	reader->version = hint->version;
	reader->taker = taker;
	reader->hint = hint;
	reader->wanted = wanted;
	reader->count = hint->count;
	reader->counted_all = hint->counted_all;
	reader->passes_left = PASS_AT_FRONT;
	reader->jobs = job_begin_run();

	store_refresh();
	copy_scan_ready(&reader->scan, taker.queue->queue_key, hint->project_key, &hint->spans, wanted);
}

/* Reads until this many copies lie ahead.  Rows that others are taking are as good as gone. */
static void
reader_read_ahead(Reader *reader, int64 count)
{
	Assert(count <= (int64) lengthof(reader->ahead));
	while (!reader->exhausted && reader->count_ahead < count)
	{
		Copy *copy = &reader->ahead[(reader->first_ahead + reader->count_ahead) % lengthof(reader->ahead)];

		reader->exhausted = !copy_next_ready(&reader->scan, copy);
		if (reader->exhausted)
			break;
		if (reader->seen++ == 0)
			reader->lesson.first = copy_position(copy);
		reader->count_ahead += !reader->scan.scan.doomed;
	}
}

/* Is any job left, whoever may have it? */
bool
reader_has_any(Reader *reader)
{
	reader_read_ahead(reader, 1);
	return reader->count_ahead > 0;
}

static void
reader_step(Reader *reader)
{
	reader->first_ahead = (reader->first_ahead + 1) % (int) lengthof(reader->ahead);
	reader->count_ahead--;
	reader->offer = NULL;
}

/* Goes on from there, unless that is behind the job which was just passed. */
static void
reader_jump(Reader *reader, Position passed, Position to)
{
	Spans spans = reader->hint->spans;

	if (!position_precedes(position_after(passed), to))
		return;
	spans_drop_before(&spans, to);
	copy_end_ready(&reader->scan);
	copy_scan_ready(&reader->scan, reader->taker.queue->queue_key, reader->hint->project_key, &spans,
					PG_INT32_MAX);
	reader->count_ahead = 0;
	reader->exhausted = false;
	reader->jumped = true;
}

/* A serializable transaction must read every row that it relies on. */
static void
reader_follow_bookmark(Reader *reader, Position passed)
{
	Bookmark *bookmark = &reader->bookmark;

	reader->passing = PASSING_NEW;
	if (!bookmark_find(reader->taker.queue->queue_key, reader->hint->project_key, reader->taker.node->account,
					   bookmark) ||
		IsolationIsSerializable())
		return;

	reader->passing = PASSING_AGAIN;
	reader->passes_left = reader->taker.now - bookmark->left_at >= SELDOM ? PASS_AGAIN_IF_SELDOM : PASS_AGAIN;
	reader_jump(reader, passed, bookmark->unchecked);
}

/* Once it has looked at all that lies behind the bookmark, the next request begins those again. */
static void
reader_note_reached(Reader *reader, Position reached)
{
	if (reader->passing == PASSING_AGAIN && !position_precedes(reached, reader->bookmark.unpassed))
	{
		reader->bookmark.unchecked = POSITION_BEGINNING;
		reader->passing = PASSING_NEW;
	}
}

/* Moves through the stages of passing, after one more job. */
static void
reader_note_passed(Reader *reader, Position passed)
{
	Bookmark *bookmark = &reader->bookmark;

	if (reader->passing == PASSING_FRONT)
	{
		if (--reader->passes_left == 0)
			reader_follow_bookmark(reader, passed);
	}
	else if (reader->passing == PASSING_AGAIN)
	{
		bookmark->unchecked = position_after(passed);
		if (--reader->passes_left > 0)
			return;
		reader->passing = PASSING_NEW;
		reader_jump(reader, passed, bookmark->unpassed);
	}
	else
		bookmark->unpassed = position_later(bookmark->unpassed, position_after(passed));
}

/* Looks up the copy's job.  NULL if the node may not have it, or it has gone, or a restore has yet to bring it. */
static Offer *
reader_vet(Reader *reader, const Copy *copy)
{
	Offer *offer = palloc(sizeof(Offer));
	Bar	   bar;

	offer->copy = *copy;
	if (!job_find_at(reader->jobs, copy->job_id, copy->record, &offer->job))
		return NULL;
	if ((bar = bar_of(&reader->taker, &offer->job, copy->ready_at)) == BAR_NONE)
		return offer;

	reader->expired += bar == BAR_EXPIRED;
	if (bar_outranks(bar, reader->bar))
	{
		reader->bar = bar;
		reader->barred_job = copy->job_id;
	}
	return NULL;
}

/* However many jobs are passed, they take the memory of one. */
static bool
reader_is_barred(Reader *reader, const Copy *copy)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched reader", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool		  barred = reader_vet(reader, copy) == NULL;

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return barred;
}

/* The first job that the node may have, or NULL.  It is the same until it is taken. */
Offer *
reader_next(Reader *reader)
{
	while (reader->offer == NULL && reader->expired < PASS_EXPIRED)
	{
		Copy copy;
		bool sibling;

		reader_read_ahead(reader, 1);
		reader_note_reached(reader, reader->count_ahead == 0
										? POSITION_END
										: copy_position(&reader->ahead[reader->first_ahead]));
		if (reader->count_ahead == 0)
			break;
		copy = reader->ahead[reader->first_ahead];
		sibling = copy.job_id == reader->last_passed;
		if (!sibling && (reader->passing == PASSING_FRONT || !reader_is_barred(reader, &copy)))
			reader->offer = reader_vet(reader, &copy);
		if (reader->offer != NULL)
			break;

		reader_step(reader);
		reader->passed++;
		reader->last_passed = copy.job_id;
		if (!sibling)
			reader_note_passed(reader, copy_position(&copy));
	}

	/* A run of jobs behind the bookmark may have come back together. */
	if (reader->offer != NULL && reader->passing == PASSING_AGAIN)
		reader->passes_left = Max(reader->passes_left, PASS_AGAIN);
	return reader->offer;
}

/* The jobs that are ready for anyone, counted only as far as needed. */
int64
reader_count(Reader *reader, int64 needed)
{
	int64 left = reader->count - reader->taken;
	bool  lasts = reader->hint->teaches && reader->taken == 0 && !reader->resumed;

	if (!reader->jumped && (needed <= READER_COUNT_EXACTLY || reader->exhausted))
	{
		reader_read_ahead(reader, Min(needed - reader->passed, READER_COUNT_EXACTLY));
		return reader->passed + reader->count_ahead;
	}

	/* A count that may reach the board is made for the whole batch, and for the next requests. */
	if (lasts)
		needed += reader->wanted - 1;
	if (left < needed && !(reader->counted_all && left > READER_COUNT_EXACTLY))
		reader_recount(reader, needed + Max(needed, lasts ? CHECK_COUNT : 0));
	return Max(reader->count - reader->taken, reader->count_ahead);
}

/*
 * Claims the job that reader_next() returned, unless a rival is first.  A job
 * with several copies is locked, or two nodes of one account could each take one.
 */
bool
reader_take(Reader *reader, TimestampTz now)
{
	Offer *offer = reader->offer;

	Assert(offer != NULL && !reader->taker.explaining && node_is_locked(reader->taker.node));
	reader_step(reader);

	/* The request may have waited for the node's lock since the job was vetted. */
	if (limits_has_expired(&offer->job, now))
		return false;
	if (job_has_several_copies(&offer->job))
	{
		store_refresh();
		if (!job_find(offer->copy.job_id, &offer->job) || !job_lock(&offer->job, LockWaitSkip) ||
			bar_by_other_copies(&reader->taker, &offer->job, offer->copy.ready_at))
			return false;
	}
	if (!copy_delete(COPY_READY, &offer->copy, LockWaitSkip))
		return false;
	reader->taken++;
	return true;
}

/* For the board.  One that was resumed has nothing to add, since its snapshot is older than its hint. */
BacklogLesson
reader_lesson(const Reader *reader)
{
	BacklogLesson lesson = reader->lesson;

	lesson.read = !reader->resumed && (reader->seen > 0 || reader->exhausted);
	if (reader->exhausted && !reader->jumped)
	{
		lesson.count = reader->seen;
		lesson.counted_all = true;
	}
	return lesson;
}

/* Goes on where it was when other projects had their turn, unless this one has gained jobs since. */
bool
reader_resume(Reader *reader, const BacklogHint *hint)
{
	Assert(hint->project_key == reader->project_key);
	if (hint->version != reader->version)
		return false;
	reader->hint = hint;
	reader->resumed = true;
	store_refresh();
	return true;
}

void
reader_close(Reader *reader)
{
	Bookmark *bookmark = &reader->bookmark;

	copy_end_ready(&reader->scan);
	address_end_run(reader->jobs);
	if (reader->passing == PASSING_FRONT || reader->taker.explaining)
		return;

	bookmark->left_at = reader->taker.now;
	bookmark_leave(bookmark);
}
