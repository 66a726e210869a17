/*
 * visit.c
 *     One node's request at one queue, as the board sees it.
 *
 * A visit takes the board's lock twice: once to join the line and fetch the hints,
 * and once to say how it ended.  The rows are read, and the turn is decided, in
 * between.  If the hints show no job the first hold is the only one.  A batch takes
 * one more for each further job, since each grant moves the node in the line.
 *
 * So a node joins before it knows that there is a job for it.  If there is none, it
 * has been in the way of others, and its leaving wakes the first waiter, who may be
 * itself.  One that was barred last time, or is over its share, therefore joins only
 * once it has an offer.
 */
#include "postgres.h"

#include "shared/board.h"
#include "shared/layout.h"
#include "shared/seat.h"
#include "shared/visit.h"

/* The visit under way.  If it fails, the node was not refused and has no claim to a place. */
static SeatRef visiting;

static void
visit_hear(Board *board, const TurnContext *context, const TurnAsker *asker, int32 jobs)
{
	seat_note_call(board, context, asker->weight);
	presence_want(&board->presence, &shared.seats[context->id].presence, jobs);
	turn_hear(context);
}

static void
visit_enter_empty_line(const Visit *visit, Board *board, const TurnContext *context, const TurnAsker *asker)
{
	TurnAsker seated = seat_asker(board, context, asker, visit->account_key);

	turn_enter(context, &seated);
	seat_note_refusal(board, context);
}

static void
visit_report_grant(Visit *visit, Board *board, const TurnContext *context)
{
	if (visit->granted_cost > 0 && context->id != LINE_NONE)
	{
		TurnAsker seated = seat_asker(board, context, &visit->granted_to, visit->account_key);

		seat_note_grant(board, context, &seated, visit->granted_cost);
	}
	visit->granted_cost = 0;
}

static Turn
visit_join(const Visit *visit, Board *board, const TurnContext *context, const TurnAsker *asker)
{
	TurnAsker seated = *asker;

	if (!visit->dry_run)
	{
		seated = seat_asker(board, context, asker, visit->account_key);
		return turn_join(context, &seated);
	}
	seated.account = account_seat_find(visit->account_key);
	return turn_peek(context, &seated);
}

/* Finds where the node stands once the lapses have been applied, and unlocks the board, which may be NULL. */
static void
visit_join_and_unlock(Visit *visit, Board *board, const TurnAsker *asker, TimestampTz ready_since,
					  TimestampTz now)
{
	TurnContext context;

	visit->turn = (Turn){0};
	visit->tracked = visit->over_share = visit->stale = false;
	if (board == NULL || (board = board_tidy(board, ready_since, now)) == NULL)
		return;

	context = seat_context(board, &visit->seat, now);
	if (visit->dry_run)
		context.policy = visit->policy;
	visit->tracked = visit->dry_run || context.id != LINE_NONE;
	visit->over_share = seat_is_over_share(board, &context) && !asker->is_leaf;
	if (visit->over_share && !visit->dry_run)
		seat_leave_line(board, &context);
	else if (visit->tracked)
		visit->turn = visit_join(visit, board, &context, asker);
	visit->turn.tidied = ready_since != CLOCK_NEVER;
	visit->turn_as_of = board->changes;
	board_unlock(board);
}

/* Fetches the hints and the node's turn.  jobs is how many it asks for, or 0 if this request has been heard. */
void
visit_begin(Visit *visit, const TurnAsker *asker, int32 jobs, TimestampTz now)
{
	Board *board;

	visit->account_key = account_seat_key(visit->seat.board, visit->account);
	board = board_lock(visit->seat.board, LW_EXCLUSIVE);
	visit->jobs.queue_key = visit->queue_key;
	visit->jobs.dry_run = visit->dry_run;
	backlog_begin(board, &visit->jobs, now);
	if (board != NULL && !visit->dry_run)
	{
		TurnContext context = seat_context(board, &visit->seat, now);

		/* Writing would take it out of other processors' caches.  Padding that differs does no harm. */
		/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
		if (memcmp(&board->policy, visit->policy, sizeof(Policy)) != 0)
			board->policy = *visit->policy;
		board->used_at = now;
		visit->changes = board->changes;
		visit->idle = backlog_is_empty(&visit->jobs, now);
		if (context.id != LINE_NONE && jobs > 0)
			visit_hear(board, &context, asker, jobs);
		if (context.id != LINE_NONE && visit->idle)
			visit_enter_empty_line(visit, board, &context, asker);
		if (!visit->idle)
		{
			visiting = visit->seat;
			visit->stale = context.id != LINE_NONE &&
						   (shared.members[context.id].barred || seat_is_over_share(board, &context));
		}
	}

	if (visit->idle || visit->stale)
		board_unlock(board);
	else
		visit_join_and_unlock(visit, board, asker, CLOCK_NEVER, now);
}

/* Before deciding on the job that became ready at ready_since, when the turn is stale or out of date. */
void
visit_join_again(Visit *visit, const TurnAsker *asker, TimestampTz ready_since, TimestampTz now)
{
	Board *board = board_lock(visit->seat.board, LW_EXCLUSIVE);

	Assert(!visit->idle);
	if (board != NULL)
	{
		TurnContext context = seat_context(board, &visit->seat, now);

		visit_report_grant(visit, board, &context);
	}
	visit_join_and_unlock(visit, board, asker, ready_since, now);
}

/* The job has been claimed.  The board hears of it with the next hold of the lock. */
void
visit_note_grant(Visit *visit, const TurnAsker *asker, double cost)
{
	Assert(!visit->dry_run && !visit->stale);
	visit->granted_to = *asker;
	visit->granted_cost = cost;
	visit->stale = true;
}

/* asker is the node as it is now. */
void
visit_end(Visit *visit, VisitEnd end, const TurnAsker *asker, TimestampTz now)
{
	Board	   *board = board_lock(visit->seat.board, LW_EXCLUSIVE);
	TurnContext context;

	Assert(!visit->dry_run && !visit->idle);
	visiting.id = LINE_NONE;
	if (board == NULL)
		return;

	visit->overtaken = board->changes != visit->turn_as_of;
	backlog_report(board, &visit->jobs, now);
	context = seat_context(board, &visit->seat, now);
	if (context.id != LINE_NONE)
		shared.members[context.id].barred = end == VISIT_BARRED;
	visit_report_grant(visit, board, &context);
	if (context.id != LINE_NONE && end == VISIT_NO_JOBS)
		visit_enter_empty_line(visit, board, &context, asker);
	else if (context.id != LINE_NONE && end == VISIT_WITHHELD)
	{
		turn_withhold(&context, visit->withheld_as, clock_seconds(visit->withheld_since));
		seat_note_refusal(board, &context);
	}
	else if (context.id != LINE_NONE && end == VISIT_BARRED)
		seat_stop_asking(board, &context);
	board_unlock(board);
}

/* The whole visit of a node that may have no job here.  busy is the node if it lacks only a free slot. */
void
visit_turn_away(Visit *visit, const TurnAsker *busy, TimestampTz now)
{
	Board	   *board = board_lock(visit->seat.board, LW_EXCLUSIVE);
	TurnContext context;

	if (board == NULL)
		return;
	board->used_at = now;
	visit->changes = board->changes;
	context = seat_context(board, &visit->seat, now);
	if (context.id != LINE_NONE && busy != NULL)
	{
		seat_note_call(board, &context, busy->weight);
		seat_note_busy(board, &context);
	}
	else if (context.id != LINE_NONE)
		seat_stop_asking(board, &context);
	board_unlock(board);
}

/* The whole visit of a node that is lent a backup.  That counts as a turn, though nobody was owed it. */
void
visit_take_backup(Visit *visit, const TurnAsker *asker, double cost, TimestampTz now)
{
	Board	   *board;
	TurnContext context;

	visit->account_key = account_seat_key(visit->seat.board, visit->account);
	if ((board = seat_lock(&visit->seat, &context, now)) == NULL)
		return;
	visit->turn = visit_join(visit, board, &context, asker);
	visit_note_grant(visit, asker, cost);
	visit_report_grant(visit, board, &context);
	board_unlock(board);
}

void
visit_abort(void)
{
	seat_step_out(&visiting);
	visiting.id = LINE_NONE;
}
