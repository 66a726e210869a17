/*
 * lookout.c
 *     What a board knows of stragglers: the usual times, and when to look for one next.
 *
 * A refused request reads no row before look_at.  A look puts that off until the first
 * lease falls due, and a new lease or a shorter usual time brings it forward.
 */
#include "postgres.h"

#include "shared/board.h"
#include "shared/layout.h"
#include "shared/lookout.h"
#include "shared/project_seat.h"
#include "shared/seat.h"

/* A rest is no longer than this, so one that seems to be shows that the clock has gone back. */
#define LONGEST_REST (10 * USECS_PER_SEC)

/* A usual time that has fallen to this part of what the last look may have gone by calls for another. */
#define STALE_PART 0.9

/* When a lease becomes a straggler, or CLOCK_NEVER. */
TimestampTz
lookout_due(const Policy *policy, const UsualTime *usual, double cost, TimestampTz since)
{
	double after = straggler_after(policy, usual, cost);

	return after < LIMIT_LEASE_SECONDS ? since + clock_micros(after) : CLOCK_NEVER;
}

static UsualTime
lookout_usual_time_at(Board *board, int32 project_key)
{
	LineId id = project_seat_find(board, project_key);

	return id == LINE_NONE ? (UsualTime){0} : shared.project_seats[id].usual;
}

UsualTime
lookout_usual_time(BoardId board_id, int32 project_key)
{
	Board	 *board = board_lock(board_id, LW_SHARED);
	UsualTime usual = {0};

	if (board == NULL)
		return usual;
	usual = lookout_usual_time_at(board, project_key);
	board_unlock(board);
	return usual;
}

/* When this node should next look for a straggler.  CLOCK_NEVER if it may have no backup. */
TimestampTz
lookout_next(const SeatRef *seat, const Policy *policy, double reputation, TimestampTz now,
			 Slowness *slowness)
{
	Board		  *board = board_lock(seat->board, LW_SHARED);
	const Lookout *lookout;
	TurnContext	   context;
	TimestampTz	   next;

	if (board == NULL)
		return CLOCK_NEVER;
	lookout = &board->lookout;
	context = seat_context(board, seat, now);
	*slowness = 0;
	if (context.id != LINE_NONE)
		*slowness = shared.members[context.id].slowness;

	if (!straggler_may_take(*slowness, reputation) || seat_is_over_share(board, &context))
		next = CLOCK_NEVER;
	else if (lookout->backup_after != policy->backup_after || lookout->look_at - now > LONGEST_REST ||
			 lookout->rest_until - now > LONGEST_REST)
		next = now;
	else
		next = Max(lookout->look_at, lookout->rest_until);
	board_unlock(board);
	return next;
}

void
lookout_learn(BoardId board_id, const Policy *policy, LookoutLesson lesson, TimestampTz now)
{
	Board	*board = board_lock(board_id, LW_EXCLUSIVE);
	Lookout *lookout;

	if (board == NULL)
		return;
	lookout = &board->lookout;
	lookout->backup_after = policy->backup_after;
	lookout->look_at = Min(lesson.first_due, now + LOOKOUT_TRUSTED_FOR);
	lookout->rest_until = lesson.rest > 0 ? now + Min(lesson.rest, LONGEST_REST) : 0;
	if (lesson.any_watched)
		lookout->watched_at = now;
	else if (now - lookout->watched_at > clock_micros(policy->offline_after))
		lookout->watched_at = 0;
	board_unlock(board);
}

static void
lookout_bring_forward(Board *board, TimestampTz to)
{
	if (to >= board->lookout.look_at)
		return;
	board->lookout.look_at = to;
	board_stir(board);
}

/* The lease has begun to be watched. */
void
lookout_note_watch(BoardId board_id, const Policy *policy, Run run)
{
	Board	 *board = board_lock(board_id, LW_EXCLUSIVE);
	UsualTime usual;

	if (board == NULL)
		return;
	usual = lookout_usual_time_at(board, run.project_key);
	board->lookout.watched_at = Max(board->lookout.watched_at, run.since);
	lookout_bring_forward(board, lookout_due(policy, &usual, run.cost, run.since));
	board_unlock(board);
}

static void
lookout_time_project(Board *board, ProjectSeat *project, double seconds, double cost, int64 nodes)
{
	bool first = project->usual.jobs == 0;

	straggler_note_job(&project->usual, seconds, cost, nodes);
	if (first || project->usual.per_cost < STALE_PART * project->highest_usual)
	{
		project->highest_usual = 0;
		lookout_bring_forward(board, 0);
	}
	project->highest_usual = Max(project->highest_usual, project->usual.per_cost);
}

/* Times the project and the node.  No rollback undoes that. */
void
lookout_note_end(BoardId board_id, const SeatRef *seat, Run run, TimestampTz ended_at, bool finished)
{
	Board	   *board = board_lock(board_id, LW_EXCLUSIVE);
	double		seconds = clock_seconds(ended_at - run.since);
	LineId		project;
	TurnContext context;

	if (board == NULL)
		return;
	if ((project = project_seat_open(board, run.project_key)) != LINE_NONE)
	{
		int64 nodes = presence_online(&board->policy, &board->presence, clock_seconds(ended_at));

		if (finished)
			lookout_time_project(board, &shared.project_seats[project], seconds, run.cost, nodes);
		else
			straggler_note_unfinished(&shared.project_seats[project].usual, seconds, run.cost, nodes);
		context = seat_context(board, seat, ended_at);
		if (context.id != LINE_NONE)
			shared.members[context.id].slowness =
				straggler_time_node(shared.members[context.id].slowness, &shared.project_seats[project].usual,
									seconds, run.cost, finished);
	}
	board_unlock(board);
}
