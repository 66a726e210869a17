/*
 * seat.c
 *     The policy, applied to one node at one queue under the board's lock.
 *
 * Nothing here is undone by a rollback.  A node's load is in its row, which is;
 * and a node that is wrongly out of the line is back with its next request.
 */
#include "postgres.h"

#include "shared/layout.h"
#include "shared/seat.h"

/* The request under way.  If it fails, the node was not refused and has no claim to a place. */
static SeatRef asking;

/* NULL if the board or the seat has gone. */
Board *
seat_lock(const SeatRef *seat, TurnContext *context, TimestampTz now)
{
	Board *board = seat->id == LINE_NONE ? NULL : board_lock(seat->board, LW_EXCLUSIVE);

	if (board == NULL)
		return NULL;
	if (shared.seats[seat->id].board != seat->board || shared.seats[seat->id].node_key != seat->node_key)
	{
		board_unlock(board);
		return NULL;
	}
	*context = board_context(board, seat->id, now);
	return board;
}

/* Credits the node with the time since it was last heard. */
void
seat_hear(Board *board, const TurnContext *context, double lapse_after)
{
	Seat *seat = &shared.seats[context->id];

	presence_hear(context->policy, &board->presence, &seat->presence, seat->node_key, lapse_after,
				  context->now);
}

/* Begins a request for this many jobs.  seat_done() ends it. */
void
seat_ask(const SeatRef *seat, const TurnAsker *asker, int32 jobs, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);

	if (board == NULL)
		return;
	seat_hear(board, &context, shared.members[seat->id].lapse_after);
	presence_want(&board->presence, &shared.seats[seat->id].presence, jobs);
	shared.seats[seat->id].weight = (float) asker->weight;
	turn_hear(&context);
	board_unlock(board);
	asking = *seat;
}

void
seat_done(void)
{
	asking.id = LINE_NONE;
}

void
seat_abort(void)
{
	seat_step_out(&asking);
	seat_done();
}

static void
seat_leave_line(Board *board, const TurnContext *context)
{
	int64 length = turn_line_length(&board->turns);

	turn_step_out(context);
	if (turn_line_length(&board->turns) < length)
		waiter_stir(board);
}

/* The node stops asking, or may not have what there is. */
void
seat_step_out(const SeatRef *seat)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, 0);

	if (board == NULL)
		return;
	seat_leave_line(board, &context);
	presence_want(&board->presence, &shared.seats[seat->id].presence, 0);
	board_unlock(board);
}

static void
seat_note_refusal(Board *board, const TurnContext *context)
{
	presence_refuse(&board->presence, context->now + shared.members[context->id].lapse_after);
}

/* Takes a place in the line of an empty queue. */
void
seat_enter(const SeatRef *seat, const TurnAsker *asker, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);

	if (board == NULL)
		return;
	turn_enter(&context, asker);
	seat_note_refusal(board, &context);
	board_unlock(board);
}

static bool
seat_is_over_share(const Board *board, const TurnContext *context)
{
	return context->id != LINE_NONE && context->policy->max_share < 1 &&
		   share_exceeded(context->policy, &shared.seats[context->id].load, &board->load,
						  presence_online(context->policy, &board->presence, context->now), context->now);
}

Standing
seat_join(const SeatRef *seat, const TurnAsker *asker, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);
	Standing	standing = {.tracked = board != NULL};

	if (board == NULL)
		return standing;

	standing.over_share = seat_is_over_share(board, &context);
	if (standing.over_share)
		seat_leave_line(board, &context);
	else
		standing.turn = turn_join(&context, asker);
	standing.turn.tidied = true;
	board_unlock(board);
	return standing;
}

/* What seat_join() would answer, also for a node that has no seat yet. */
Standing
seat_peek(const SeatRef *seat, const TurnAsker *asker, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);
	Standing	standing = {0};

	if (board == NULL)
	{
		if ((board = board_lock(seat->board, LW_SHARED)) == NULL)
			return standing;
		context = board_context(board, LINE_NONE, now);
	}
	standing = (Standing){turn_peek(&context, asker), true, seat_is_over_share(board, &context)};
	standing.turn.tidied = true;
	board_unlock(board);
	return standing;
}

/* For a node whose turn it is not: has this job been held long enough to go to anyone? */
bool
seat_hold_is_over(const SeatRef *seat, const Turn *turn, TimestampTz ready_since, TimestampTz now)
{
	Board	   *board = board_lock(seat->board, LW_SHARED);
	TurnContext context;
	bool		over;

	if (board == NULL)
		return true;
	context = board_context(board, LINE_NONE, now);
	over = turn_is_granted(turn_decide(context.policy, turn, 1, clock_seconds(ready_since), context.now));
	board_unlock(board);
	return over;
}

void
seat_withhold(const SeatRef *seat, TimestampTz ready_since, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);

	if (board == NULL)
		return;
	turn_withhold(&context, TURN_OWED_TO_OTHERS, clock_seconds(ready_since));
	seat_note_refusal(board, &context);
	board_unlock(board);
}

void
seat_grant(const SeatRef *seat, const TurnAsker *asker, double cost, TimestampTz now)
{
	TurnContext context;
	Board	   *board = seat_lock(seat, &context, now);

	if (board == NULL)
		return;
	turn_grant(&context, asker, cost);
	presence_grant(&board->presence, &shared.seats[seat->id].presence, context.now);
	share_add(context.policy, &shared.seats[seat->id].load, cost, context.now);
	share_add(context.policy, &board->load, cost, context.now);
	waiter_stir(board);
	board_unlock(board);
}

/* When the passing of time alone might turn a refusal into a grant. */
TimestampTz
seat_next_change(const SeatRef *seat, TimestampTz ready_since, TimestampTz now)
{
	Board	   *board = board_lock(seat->board, LW_SHARED);
	TurnContext context;
	double		next;

	if (board == NULL)
		return now;
	context = board_context(board, LINE_NONE, now);
	next = turn_next_change(&context, clock_seconds(ready_since));
	board_unlock(board);
	return clock_micros(next);
}

/* Has the queue lately heard from a node that is not among these? */
bool
seat_others_heard(const SeatRef *seat, const int32 *except, int count, TimestampTz since)
{
	Board *board = board_lock(seat->board, LW_SHARED);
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
	seat_hear(board, &context, shared.members[seat->id].lapse_after);
	shared.seats[seat->id].weight = (float) weight;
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
