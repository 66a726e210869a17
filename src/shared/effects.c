/*
 * effects.c
 *     What this transaction has done to a queue's jobs, for the board to hear at its end.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "shared/arrival.h"
#include "shared/board.h"
#include "shared/effects.h"
#include "shared/layout.h"
#include "shared/project_seat.h"

/* Most transactions touch one or two, and are spared a hash table. */
#define FEW_EFFECTS 16

typedef struct EffectsEntry
{
	EffectsKey key;
	Effects	  *effects;
} EffectsEntry;

static List *all;
static HTAB *by_key;
static bool	 surveyed;

const List *
effects_all(void)
{
	return all;
}

bool
effects_added_any(void)
{
	ListCell *cell;

	foreach(cell, all)
	{
		if (((const Effects *) lfirst(cell))->added.count > 0)
			return true;
	}
	return false;
}

/* Raises no error. */
Effects *
effects_find(int32 queue_key, int32 project_key)
{
	EffectsKey			key = {queue_key, project_key};
	const EffectsEntry *entry;

	for (int i = 0; i < Min(list_length(all), FEW_EFFECTS); i++)
	{
		Effects *effects = list_nth(all, i);

		if (effects->key.queue_key == queue_key && effects->key.project_key == project_key)
			return effects;
	}
	entry = by_key == NULL ? NULL : hash_search(by_key, &key, HASH_FIND, NULL);
	return entry == NULL ? NULL : entry->effects;
}

static Effects *
effects_make(EffectsKey key)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Effects		 *effects = palloc0(sizeof(Effects));

	effects->key = key;
	all = lappend(all, effects);
	MemoryContextSwitchTo(caller);
	if (list_length(all) <= FEW_EFFECTS)
		return effects;

	if (by_key == NULL)
	{
		HASHCTL options = {
			.keysize = sizeof(EffectsKey), .entrysize = sizeof(EffectsEntry), .hcxt = TopTransactionContext};

		by_key =
			hash_create("fairsched effects", FEW_EFFECTS, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	((EffectsEntry *) hash_search(by_key, &key, HASH_ENTER, NULL))->effects = effects;
	return effects;
}

static Effects *
effects_touch(int32 queue_key, int32 project_key)
{
	Effects *effects = effects_find(queue_key, project_key);

	if (effects == NULL)
		effects = effects_make((EffectsKey){queue_key, project_key});
	effects->last_subtransaction = Max(effects->last_subtransaction, GetCurrentSubTransactionId());
	return effects;
}

/* The place of a scheduled job's position is the time that it is due. */
void
effects_note_added(int32 queue_key, int32 project_key, Position position)
{
	Effects *effects = effects_touch(queue_key, project_key);
	Span	 span = {position, project_key == EFFECTS_SCHEDULED ? POSITION_END : position};

	spans_add(&effects->added, span);
	spans_add(&effects->added_lately, span);
	if (effects->own_until != 0)
		spans_add(&effects->own, span);
	effects->count_change++;
}

void
effects_note_removed(int32 queue_key, int32 project_key)
{
	Effects *effects = effects_touch(queue_key, project_key);

	effects->removed = true;
	effects->count_change--;
}

/* Costs nothing at a queue that has only the default project. */
void
effects_note_lease_end(int32 queue_key, int32 project_key, SplitEnd end, Duration held)
{
	const Board *board = board_peek(board_find(queue_key));
	Effects		*effects;

	if (board == NULL || !board->backlog.tracks_use)
		return;
	effects = effects_touch(queue_key, project_key);
	effects->ended_any = true;
	split_add_use(&effects->use, end, clock_seconds(held));
}

/* A backup runs on its project's time, like any lease. */
void
effects_note_backup(int32 queue_key, int32 project_key)
{
	const Board *board = board_peek(board_find(queue_key));

	if (board != NULL && board->backlog.tracks_use)
		effects_touch(queue_key, project_key)->backups++;
}

/* A survey does not see the rows that its own transaction has removed, and those may yet come back. */
void
effects_note_survey(void)
{
	surveyed = true;
}

static void
effects_publish_scheduled(Board *board, const Effects *effects)
{
	board->backlog.first_due = position_earlier(board->backlog.first_due, effects->added.at[0].from);
	board->backlog.due_version++;
	board_stir(board);
}

static void
effects_publish_ready(Board *board, const Effects *effects, bool uncertain)
{
	int32		 project_key = effects->key.project_key;
	LineId		 id = effects->added.count > 0 ? project_seat_open(board, project_key)
											   : project_seat_find(board, project_key);
	ProjectSeat *seat = &shared.project_seats[id];
	SplitContext context = project_seat_context(board, id);

	if (id == LINE_NONE)
	{
		board_stir(board);
		return;
	}

	/* Its last job may have gone before any reader could tell the board. */
	if (effects->added.count > 0 && project_seat_count(id) <= 0 && !shared.project_members[id].aside)
		split_withdraw(&context);

	pg_atomic_fetch_add_u64(&seat->drift, effects->count_change);
	seat->taking = Max(seat->taking - effects->granted, 0);
	if (uncertain)
		project_seat_lose_count(id);
	if (effects->backups > 0)
		split_add_backups(&context, effects->backups);
	if (effects->ended_any)
	{
		split_finish(&context, &effects->use);
		project_seat_reopen(board, id);
	}

	spans_add_all(&seat->ready, &effects->added);
	if (effects->added.count > 0)
		project_seat_widened(board, id);
	else if (seat->ready.count > 0)
		project_seat_offer(board, id);
}

/* Taking jobs from a queue of one project needs no lock here: the grants have stirred the waiters already. */
static void
effects_publish(const Effects *effects, bool prepared)
{
	BoardId id = board_find(effects->key.queue_key);
	Board  *board = board_peek(id);
	bool	scheduled = effects->key.project_key == EFFECTS_SCHEDULED;
	bool	uncertain = prepared || effects->partly_undone;

	if (board == NULL && effects->added.count > 0)
		arrival_note_without_board();
	if (board == NULL || (scheduled && effects->added.count == 0))
		return;
	if (effects->key.project_key == 0 && effects->added.count == 0 && !uncertain &&
		!board->backlog.tracks_use)
	{
		ProjectSeat *seat = &shared.project_seats[project_seat_of_default(board)];

		if (seat->board == id)
			pg_atomic_fetch_add_u64(&seat->drift, effects->count_change);
		return;
	}

	if ((board = board_lock(id, LW_EXCLUSIVE)) == NULL)
		return;
	if (effects->added.count > 0)
		arrival_note(board);
	if (scheduled)
		effects_publish_scheduled(board, effects);
	else
		effects_publish_ready(board, effects, uncertain);
	board_unlock(board);
}

static void
effects_forget(void)
{
	all = NIL;
	by_key = NULL;
	surveyed = false;
}

void
effects_commit(bool prepared)
{
	ListCell *cell;

	foreach(cell, all)
		effects_publish(lfirst(cell), prepared);
	effects_forget();
}

/* Jobs that were taken are ready again, and run no more.  Hints that cover too much do no harm. */
static void
effects_undo(Effects *effects)
{
	Board *board = effects->removed ? board_lock(board_find(effects->key.queue_key), LW_EXCLUSIVE) : NULL;
	LineId id;

	if (board == NULL)
		return;
	if (surveyed)
		board->backlog.surveyed = false;
	if ((id = project_seat_find(board, effects->key.project_key)) != LINE_NONE)
	{
		SplitContext context = project_seat_context(board, id);

		split_finish(&context, &(SplitUse){.leases[SPLIT_RETURNED] = effects->granted});
		shared.project_seats[id].taking = Max(shared.project_seats[id].taking - effects->granted, 0);
		project_seat_reopen(board, id);
		project_seat_offer(board, id);
	}
	effects->granted = 0;
	board_stir(board);
	board_unlock(board);
}

/* What was done before a savepoint is not told apart from what came after.  That costs a little fairness at most. */
void
effects_abort(SubTransactionId subtransaction)
{
	ListCell *cell;

	foreach(cell, all)
	{
		Effects *effects = lfirst(cell);

		if (effects->last_subtransaction < subtransaction)
			continue;
		effects->partly_undone = true;
		effects->own_until = 0;
		effects->backups = 0;
		effects_undo(effects);
	}
	if (subtransaction == TopSubTransactionId)
		effects_forget();
}
