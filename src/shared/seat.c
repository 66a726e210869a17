/*
 * seat.c
 *     The policy, applied to one node at one queue under the board's lock.
 *
 * Nothing here is undone by a rollback.  A node's load is in its row, which is;
 * and a node that is wrongly out of the line is back with its next request.
 */
#include "postgres.h"

#include "prefetch.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/seat.h"

void
seat_prefetch(LineId id)
{
	prefetch(&shared.seats[id], sizeof(Seat));
	prefetch(&shared.members[id], sizeof(TurnMember));
	prefetch(&shared.places[id], sizeof(LinePlace));
}

/*
 * Call a little after seat_prefetch().  These misses would fall under the board's
 * lock.  Without it the links may be stale, but they are in bounds.
 */
void
seat_prefetch_neighbours(LineId id)
{
	const LinePlace *place = &shared.places[id];

	if (id == LINE_NONE)
		return;
	prefetch(&shared.account_seats[shared.members[id].account], sizeof(AccountSeat));
	prefetch(&shared.places[place->parent], sizeof(LinePlace));
	prefetch(&shared.places[place->child[0]], sizeof(LinePlace));
	prefetch(&shared.places[place->child[1]], sizeof(LinePlace));
}

/* Its id is LINE_NONE if the seat has gone. */
TurnContext
seat_context(Board *board, const SeatRef *seat, TimestampTz now)
{
	bool seated = seat->id != LINE_NONE && shared.seats[seat->id].board == board->id &&
				  shared.seats[seat->id].node_key == seat->node_key;

	return board_context(board, seated ? seat->id : LINE_NONE, now);
}

/* NULL if the board or the seat has gone. */
Board *
seat_lock(const SeatRef *seat, TurnContext *context, TimestampTz now)
{
	Board *board = seat->id == LINE_NONE ? NULL : board_lock(seat->board, LW_EXCLUSIVE);

	if (board == NULL)
		return NULL;
	*context = seat_context(board, seat, now);
	if (context->id != LINE_NONE)
		return board;
	board_unlock(board);
	return NULL;
}

static Seat *
seat_of(Board *board, const TurnContext *context)
{
	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	Assert(context->id != LINE_NONE && shared.seats[context->id].board == board->id);
	return &shared.seats[context->id];
}

/* The asker with its account.  A node that is new to that account enters the line, which moves it over. */
TurnAsker
seat_asker(Board *board, const TurnContext *context, const TurnAsker *asker, AccountKey account)
{
	TurnAccountId before = shared.members[context->id].account;
	TurnAsker	  seated = *asker;

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE) && context->id != LINE_NONE);
	seated.account = before;
	if (context->policy->strategy == STRATEGY_FIRST_COME || account_seat_has_key(before, account))
		return seated;

	seated.account = account_seat_acquire(account);
	turn_enter(context, &seated);
	Assert(shared.members[context->id].account == seated.account);
	account_seat_release(before);
	return seated;
}

/* Credits the node with the time since it was last heard. */
void
seat_hear(Board *board, const TurnContext *context, double lapse_after)
{
	Seat *seat = seat_of(board, context);

	presence_hear(context->policy, &board->presence, &seat->presence, seat->node_key, lapse_after,
				  context->now);
}

void
seat_note_call(Board *board, const TurnContext *context, double weight)
{
	seat_hear(board, context, shared.members[context->id].lapse_after);
	seat_of(board, context)->weight = (float) weight;
}

void
seat_note_refusal(Board *board, const TurnContext *context)
{
	presence_refuse(&board->presence, context->now + shared.members[context->id].lapse_after);
}

void
seat_note_grant(Board *board, const TurnContext *context, const TurnAsker *asker, double cost)
{
	Seat *seat = seat_of(board, context);

	turn_grant(context, asker, cost);
	presence_grant(&board->presence, &seat->presence, context->now);
	share_add(context->policy, &seat->load, cost, context->now);
	share_add(context->policy, &board->load, cost, context->now);
	board_stir(board);
}

/* A node without a seat is not. */
bool
seat_is_over_share(const Board *board, const TurnContext *context)
{
	return context->id != LINE_NONE && context->policy->max_share < 1 &&
		   share_exceeded(context->policy, &shared.seats[context->id].load, &board->load,
						  presence_online(context->policy, &board->presence, context->now), context->now);
}

void
seat_leave_line(Board *board, const TurnContext *context)
{
	int64 length = turn_line_length(&board->turns);

	turn_step_out(context);
	if (turn_line_length(&board->turns) < length)
		board_stir(board);
}

/* The node stops asking, or may not have what there is. */
void
seat_stop_asking(Board *board, const TurnContext *context)
{
	seat_leave_line(board, context);
	presence_want(&board->presence, &seat_of(board, context)->presence, 0);
}

void
seat_step_out(const SeatRef *seat)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, 0);

	if (board == NULL)
		return;
	seat_stop_asking(board, &context);
	board_unlock(board);
}

void
seat_note_busy(Board *board, const TurnContext *context)
{
	bool had_free_slots = line_is_linked(&shared.places[context->id]) && shared.places[context->id].slots > 0;

	turn_set_busy(context);
	presence_want(&board->presence, &seat_of(board, context)->presence, 0);
	if (had_free_slots)
		board_stir(board);
}

void
seat_set_busy(const SeatRef *seat)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, 0);

	if (board == NULL)
		return;
	seat_note_busy(board, &context);
	board_unlock(board);
}

/* A job of the queue has kept the node busy for this long. */
void
seat_note_finish(const SeatRef *seat, Duration held)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, 0);

	if (board == NULL)
		return;
	turn_finish(&context, clock_seconds(held));
	board_unlock(board);
}

/* Has the queue lately heard from a node that is not among these? */
bool
seat_others_heard(BoardId board_id, const int32 *except, int count, TimestampTz since)
{
	Board *board = board_lock(board_id, LW_SHARED);
	bool   heard;

	if (board == NULL)
		return false;
	heard = presence_of_others(&board->presence, except, count, clock_seconds(since));
	board_unlock(board);
	return heard;
}

/* Notes a call that asks for no work.  Returns the queue's mean job cost. */
double
seat_touch(const SeatRef *seat, double weight, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);
	double		mean_cost;

	if (board == NULL)
		return INFINITY;
	seat_note_call(board, &context, weight);
	mean_cost = turn_mean_cost(&board->turns);
	board_unlock(board);
	return mean_cost;
}

/* Returns false unless this seat is of the current instance and has something to report. */
bool
seat_read_presence(LineId id, bool take, SeatPresence *result)
{
	Seat   *seat = &shared.seats[id];
	BoardId board_id = *(volatile BoardId *) &seat->board;
	Board  *board = board_lock(board_id, take ? LW_EXCLUSIVE : LW_SHARED);
	bool	found;

	if (board == NULL)
		return false;

	found = seat->board == board_id && board->instance == instance_current() && seat->presence.first_at != 0;
	if (found)
	{
		strlcpy(result->queue, board->name, sizeof(result->queue));
		result->node_key = seat->node_key;
		result->weight = seat->weight;
		result->presence = seat->presence;
		if (take)
			presence_restart(&seat->presence);
	}
	board_unlock(board);
	return found;
}
