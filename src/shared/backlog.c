/*
 * backlog.c
 *     Hints that spare a request from searching a queue's rows.
 *
 * The front of a queue's index is all dead entries, and under an old snapshot
 * they cannot even be marked so.  The board remembers the spans that hold the live
 * ones, which also lets a request to an empty queue read nothing at all.
 *
 * The spans must never leave out a job that someone can lease.  So:
 *
 * - A transaction that adds jobs widens them, and moves the version, after its
 *   commit is visible and before the commit returns.
 * - A reader takes the hint first and its snapshot second, and drops what lies
 *   before the first row that it sees, if the version has not moved.  It may not
 *   if its snapshot is older than the hint, or hides rows that its own transaction
 *   has deleted; it then keeps hints of its own until the transaction ends.
 * - Rows can come by other roads: COMMIT PREPARED, a restore, a subscription.
 *   Once a second, one reader ignores the hints.
 *
 * The first scheduled job is kept in the same way.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "shared/backlog.h"
#include "shared/board.h"
#include "shared/layout.h"

/* Commits that race with a count put it out by a few. */
#define COUNT_SLACK 64

/* Under an old snapshot, verifying reads every dead row.  It gets one part in this many of the time. */
#define VERIFY_PART 100

/* What this transaction has done to one queue. */
typedef struct Effects
{
	int32			 queue_key;
	Spans			 added;
	Spans			 added_lately; /* since it last took a hint */
	Position		 first_scheduled;
	int64			 ready_change;
	bool			 removed;
	bool			 partly_undone;
	SubTransactionId last_subtransaction;

	/* Its own hints, good while the version stands. */
	Spans		own_ready;
	Position	own_due;
	uint32		own_version;
	TimestampTz own_until;
} Effects;

static List *effects_list;

static Effects *
backlog_find_effects(int32 queue_key)
{
	ListCell *cell;

	foreach(cell, effects_list)
	{
		if (((Effects *) lfirst(cell))->queue_key == queue_key)
			return lfirst(cell);
	}
	return NULL;
}

static Effects *
backlog_touch(int32 queue_key)
{
	Effects *effects = backlog_find_effects(queue_key);

	if (effects == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		effects = palloc(sizeof(Effects));
		*effects = (Effects){.queue_key = queue_key, .first_scheduled = POSITION_END};
		effects_list = lappend(effects_list, effects);
		MemoryContextSwitchTo(caller);
	}
	effects->last_subtransaction = Max(effects->last_subtransaction, GetCurrentSubTransactionId());
	return effects;
}

void
backlog_note_ready(int32 queue_key, Position position)
{
	Effects *effects = backlog_touch(queue_key);

	spans_add(&effects->added, (Span){position, position});
	spans_add(&effects->added_lately, (Span){position, position});
	if (effects->own_until != 0)
		spans_add(&effects->own_ready, (Span){position, position});
	effects->ready_change++;
}

void
backlog_note_scheduled(int32 queue_key, Position due)
{
	Effects *effects = backlog_touch(queue_key);

	effects->first_scheduled = position_earlier(effects->first_scheduled, due);
	effects->own_due = position_earlier(effects->own_due, due);
}

void
backlog_note_removed(int32 queue_key, bool ready)
{
	Effects *effects = backlog_touch(queue_key);

	effects->removed = true;
	effects->ready_change -= ready;
}

static void
backlog_add_own(BacklogHint *hint, Effects *effects, TimestampTz now)
{
	effects->added_lately.count = 0;
	hint->count += effects->ready_change;
	if (effects->removed && effects->own_version == hint->version && now < effects->own_until)
	{
		hint->ready = effects->own_ready;
		hint->first_due = effects->own_due;
		hint->trusted_until = effects->own_until;
		return;
	}
	spans_add_all(&hint->ready, &effects->added);
	hint->first_due = position_earlier(hint->first_due, effects->first_scheduled);
}

static bool
backlog_needs_verifying(const Backlog *backlog, TimestampTz now)
{
	return now - backlog->verified_at >= Max(backlog->verify_every, BACKLOG_VERIFY_EVERY) ||
		   backlog->verified_at - now >= BACKLOG_VERIFY_EVERY;
}

/* Call before taking the snapshot that the rows will be read with. */
BacklogHint
backlog_recall(Board *board, int32 queue_key, BacklogUse use, TimestampTz now)
{
	Effects	   *effects = backlog_find_effects(queue_key);
	BacklogHint hint = {SPANS_ALL, POSITION_BEGINNING, .queue_key = queue_key};
	Backlog	   *backlog;

	/* Only what a serializable transaction really reads is guarded by its predicate locks. */
	if (board == NULL || IsolationIsSerializable())
		return hint;

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	backlog = &board->backlog;
	hint.teaches =
		use != BACKLOG_TO_EXPLAIN && !IsolationUsesXactSnapshot() && (effects == NULL || !effects->removed);
	if (use == BACKLOG_TO_PROMOTE || !backlog_needs_verifying(backlog, now))
	{
		hint.ready = backlog->ready;
		hint.first_due = backlog->first_due;
	}
	else if (hint.teaches)
	{
		hint.verifying = true;
		backlog->verified_at = now;
	}
	hint.drift = (int64) pg_atomic_read_u64(&backlog->drift);
	hint.count = backlog->counted + hint.drift;
	hint.counted_all = backlog->counted_all;
	hint.version = backlog->version;
	hint.trusted_until = now + Max(backlog->verify_every, BACKLOG_VERIFY_EVERY);

	if (effects != NULL)
		backlog_add_own(&hint, effects, now);
	return hint;
}

/* What a transaction that has removed rows may not tell others, it can still use itself. */
static void
backlog_learn_own(Effects *effects, const BacklogHint *hint, const BacklogLesson *lesson)
{
	effects->own_ready = hint->ready;
	if (lesson->read_ready)
		spans_drop_before(&effects->own_ready, lesson->first_ready);
	spans_add_all(&effects->own_ready, &effects->added_lately);
	effects->own_due = lesson->read_scheduled ? lesson->first_due : hint->first_due;
	effects->own_version = hint->version;
	effects->own_until = hint->trusted_until;
}

static void
backlog_learn_count(Backlog *backlog, const BacklogHint *hint, const BacklogLesson *lesson)
{
	if (lesson->counted_all || lesson->count > hint->count + (hint->counted_all ? COUNT_SLACK : 0))
	{
		backlog->counted = lesson->count - hint->drift;
		backlog->counted_all = lesson->counted_all;
	}
}

/* A reader that ignored the hints has seen where the rows begin, but not where they end. */
static void
backlog_learn_verified(Board *board, const BacklogLesson *lesson)
{
	Backlog *backlog = &board->backlog;

	backlog->verify_every = lesson->verified_in * VERIFY_PART;
	if (position_precedes(lesson->first_due, backlog->first_due))
	{
		backlog->first_due = lesson->first_due;
		backlog->version++;
	}
	if (position_precedes(lesson->first_ready, POSITION_END))
	{
		if (!spans_contain(&backlog->ready, lesson->first_ready))
			board_stir(board);
		spans_add(&backlog->ready, (Span){lesson->first_ready, POSITION_END});
		backlog->version++;
	}
}

void
backlog_learn(Board *board, const BacklogHint *hint, const BacklogLesson *lesson)
{
	Effects *effects = backlog_find_effects(hint->queue_key);
	Backlog *backlog = &board->backlog;

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	if (effects != NULL)
		backlog_learn_own(effects, hint, lesson);
	if (!hint->teaches)
		return;

	if (backlog->version == hint->version)
	{
		if (lesson->read_scheduled)
			backlog->first_due = position_later(backlog->first_due, lesson->first_due);
		if (lesson->read_ready)
			spans_drop_before(&backlog->ready, lesson->first_ready);
		if (effects == NULL || effects->added.count == 0)
			backlog_learn_count(backlog, hint, lesson);
	}
	if (hint->verifying)
		backlog_learn_verified(board, lesson);
}

BacklogHint
backlog_lock_and_recall(BoardId board_id, int32 queue_key, TimestampTz now)
{
	Board	   *board = board_lock(board_id, LW_EXCLUSIVE);
	BacklogHint hint = backlog_recall(board, queue_key, BACKLOG_TO_PROMOTE, now);

	if (board != NULL)
		board_unlock(board);
	return hint;
}

void
backlog_lock_and_learn(BoardId board_id, const BacklogHint *hint, const BacklogLesson *lesson)
{
	Board *board = board_lock(board_id, LW_EXCLUSIVE);

	if (board == NULL)
		return;
	backlog_learn(board, hint, lesson);
	board_unlock(board);
}

/* A transaction that only took jobs needs no lock: its grants have stirred the waiters already. */
static void
backlog_publish(const Effects *effects, bool prepared)
{
	BoardId	 id = board_find(effects->queue_key);
	bool	 added = effects->added.count > 0 || position_precedes(effects->first_scheduled, POSITION_END);
	bool	 uncertain = prepared || effects->partly_undone;
	Board	*board = added || uncertain ? board_lock(id, LW_EXCLUSIVE) : board_peek(id);
	Backlog *backlog;

	if (board == NULL)
		return;
	backlog = &board->backlog;
	pg_atomic_fetch_add_u64(&backlog->drift, effects->ready_change);
	if (!added && !uncertain)
		return;

	spans_add_all(&backlog->ready, &effects->added);
	backlog->first_due = position_earlier(backlog->first_due, effects->first_scheduled);
	backlog->version++;
	if (uncertain)
	{
		backlog->counted = -(int64) pg_atomic_read_u64(&backlog->drift);
		backlog->counted_all = false;
	}
	board_stir(board);
	board_unlock(board);
}

void
backlog_commit(bool prepared)
{
	ListCell *cell;

	foreach(cell, effects_list)
		backlog_publish(lfirst(cell), prepared);
	effects_list = NIL;
}

/* Jobs that were taken are ready again.  Hints that cover too much do no harm. */
void
backlog_abort(SubTransactionId subtransaction)
{
	ListCell *cell;

	foreach(cell, effects_list)
	{
		Effects *effects = lfirst(cell);
		Board	*board;

		if (effects->last_subtransaction < subtransaction)
			continue;
		effects->partly_undone = true;
		effects->own_until = 0;
		if (effects->removed && (board = board_lock(board_find(effects->queue_key), LW_EXCLUSIVE)) != NULL)
		{
			board_stir(board);
			board_unlock(board);
		}
	}
	if (subtransaction == TopSubTransactionId)
		effects_list = NIL;
}
