/*
 * backlog.c
 *     Hints that spare a request from searching a queue's rows.
 *
 * The front of a queue's index is all dead entries, and under an old snapshot
 * they cannot even be marked so.  The board remembers where the live ones start,
 * which also lets a request to an empty queue read nothing at all.
 *
 * The start must never pass a job that someone can lease.  So:
 *
 * - A transaction that adds jobs lowers the start, and moves the version, after
 *   its commit is visible and before the commit returns.
 * - A reader takes the hint first and its snapshot second, and raises the start
 *   to the first row that it sees, if the version has not moved.  It may not if
 *   its snapshot is older than the hint, or hides rows that its own transaction
 *   has deleted; it then keeps a start of its own until the transaction ends.
 * - Rows can come by other roads: COMMIT PREPARED, a restore, a subscription.
 *   Once a second, one reader ignores the hints.
 *
 * The time of the next scheduled job is kept in the same way.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "shared/layout.h"

/* Commits that race with a count put the estimate out by a few. */
#define ESTIMATE_SLACK 64

/* What this transaction has done to one queue. */
typedef struct Effects
{
	int32			 queue_key;
	Position		 lowest_added;
	TimestampTz		 earliest_due;
	int64			 ready_change;
	bool			 removed;
	bool			 partly_undone;
	SubTransactionId last_subtransaction;

	/* Its own start, good while the version stands. */
	Position	own_start;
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
		*effects =
			(Effects){.queue_key = queue_key, .lowest_added = BACKLOG_END, .earliest_due = CLOCK_NEVER};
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

	effects->lowest_added = backlog_earlier(effects->lowest_added, position);
	effects->own_start = backlog_earlier(effects->own_start, position);
	effects->ready_change++;
}

void
backlog_note_scheduled(int32 queue_key, TimestampTz due)
{
	Effects *effects = backlog_touch(queue_key);

	effects->earliest_due = Min(effects->earliest_due, due);
}

void
backlog_note_removed(int32 queue_key, bool ready)
{
	Effects *effects = backlog_touch(queue_key);

	effects->removed = true;
	effects->ready_change -= ready;
}

/* Has the queue's waiters look again after the commit. */
void
backlog_note_settings(int32 queue_key)
{
	backlog_touch(queue_key);
}

static void
backlog_add_own(BacklogHint *hint, const Effects *effects, TimestampTz now)
{
	hint->start = backlog_earlier(hint->start, effects->lowest_added);
	hint->next_due = Min(hint->next_due, effects->earliest_due);
	if (hint->estimate != BACKLOG_UNKNOWN)
		hint->estimate = Max(hint->estimate + effects->ready_change, 0);

	if (effects->removed && effects->own_version == hint->version && now < effects->own_until)
	{
		hint->start = effects->own_start;
		hint->verifying = false;
		hint->trusted_until = effects->own_until;
	}
}

/* Call before taking the snapshot that the rows will be read with, if they will. */
BacklogHint
backlog_recall(BoardId board_id, int32 queue_key, bool will_read, TimestampTz now)
{
	const Effects *effects = backlog_find_effects(queue_key);
	Board		  *board = board_lock(board_id, LW_EXCLUSIVE);
	BacklogHint	   hint = {BACKLOG_BEGINNING, DT_NOBEGIN, BACKLOG_UNKNOWN, .board = board_id,
						   .queue_key = queue_key};
	Backlog		  *backlog;

	if (board == NULL)
		return hint;

	backlog = &board->backlog;
	hint.teaches = will_read && !IsolationUsesXactSnapshot() && (effects == NULL || !effects->removed);
	hint.verifying = now - backlog->verified_at >= BACKLOG_VERIFY_EVERY ||
					 backlog->verified_at - now >= BACKLOG_VERIFY_EVERY;
	if (!hint.verifying)
	{
		hint.start = backlog->start;
		hint.next_due = backlog->next_due;
	}
	else if (hint.teaches)
		backlog->verified_at = now;
	hint.estimate = backlog->estimate;
	hint.version = backlog->version;
	hint.changes = board->changes;
	hint.trusted_until = now + BACKLOG_VERIFY_EVERY;
	board_unlock(board);

	if (effects != NULL)
		backlog_add_own(&hint, effects, now);
	return hint;
}

/* The first scheduled job that the reader saw is due then. */
void
backlog_learn_due(const BacklogHint *hint, TimestampTz next_due)
{
	Board *board = hint->teaches ? board_lock(hint->board, LW_EXCLUSIVE) : NULL;

	if (board == NULL)
		return;
	if (next_due < board->backlog.next_due)
	{
		board->backlog.next_due = next_due;
		board->backlog.version++;
	}
	else if (board->backlog.version == hint->version)
		board->backlog.next_due = next_due;
	board_unlock(board);
}

/* The reader saw this many ready rows from hint->start on, the first at this position. */
void
backlog_learn_ready(const BacklogHint *hint, Position first, int64 seen, bool saw_all)
{
	Effects *effects = backlog_find_effects(hint->queue_key);
	bool	 saw_own = effects != NULL && backlog_precedes(effects->lowest_added, BACKLOG_END);
	Board	*board;
	Backlog *backlog;

	if (effects != NULL && hint->board != 0)
	{
		effects->own_start = first;
		effects->own_version = hint->version;
		effects->own_until = hint->trusted_until;
	}
	if (!hint->teaches || (board = board_lock(hint->board, LW_EXCLUSIVE)) == NULL)
		return;

	backlog = &board->backlog;
	if (saw_all && !saw_own && backlog->version == hint->version)
		backlog->estimate = seen;
	else if (!saw_own && seen > hint->estimate + ESTIMATE_SLACK && backlog->version == hint->version)
		backlog->estimate = BACKLOG_UNKNOWN;

	if (hint->verifying && backlog_precedes(first, backlog->start))
	{
		backlog->start = first;
		backlog->version++;
		waiter_stir(board);
	}
	else if (backlog->version == hint->version && backlog_precedes(backlog->start, first))
		backlog->start = first;
	board_unlock(board);
}

static void
backlog_publish(const Effects *effects, bool prepared)
{
	Board	*board = board_lock(board_find(effects->queue_key), LW_EXCLUSIVE);
	Backlog *backlog;
	bool added = backlog_precedes(effects->lowest_added, BACKLOG_END) || effects->earliest_due != CLOCK_NEVER;

	if (board == NULL)
		return;

	backlog = &board->backlog;
	backlog->start = backlog_earlier(backlog->start, effects->lowest_added);
	backlog->next_due = Min(backlog->next_due, effects->earliest_due);
	backlog->version += added;

	if (prepared || effects->partly_undone)
		backlog->estimate = BACKLOG_UNKNOWN;
	else if (backlog->estimate != BACKLOG_UNKNOWN)
		backlog->estimate = Max(backlog->estimate + effects->ready_change, 0);

	/* A grant has stirred the waiters already. */
	if (added || !effects->removed)
		waiter_stir(board);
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

/* Jobs that were taken are ready again.  A start that is too low does no harm. */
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
			waiter_stir(board);
			board_unlock(board);
		}
	}
	if (subtransaction == TopSubTransactionId)
		effects_list = NIL;
}
