/*
 * project_seat.c
 *     A project's part of a queue's board.
 *
 * The default project's seat comes with the board.  The others come from a pool,
 * when a project first has a ready job at the queue.  A project that finds no room
 * still has its jobs lent; see engine/leasing/source.c.
 */
#include "postgres.h"

#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/project_seat.h"

/* A seat without ready or running jobs is freed after this long, or at once when room is short. */
#define IDLE_LIFE (10 * USECS_PER_MINUTE)

/* Its count of running jobs may be wrong, after a prepared transaction. */
#define LONGEST_IDLE_LIFE USECS_PER_DAY

SplitContext
project_seat_context(Board *board, LineId id)
{
	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	Assert(id == LINE_NONE || shared.project_seats[id].board == board->id);
	return (SplitContext){&board->backlog.split, shared.project_places, shared.project_members, id};
}

/* It may not have been opened yet.  Needs no lock. */
LineId
project_seat_of_default(const Board *board)
{
	return (LineId) (board - shared.boards) + 1;
}

LineId
project_seat_find(Board *board, int32 project_key)
{
	LineId id = project_seat_of_default(board);

	Assert(LWLockHeldByMe(&board->lock));
	if (project_key != 0)
		return line_find(&board->backlog.seats, shared.project_keys, project_key);
	return shared.project_seats[id].board == board->id ? id : LINE_NONE;
}

static LineId
project_seat_take(void)
{
	Pool  *pool = &shared.control->project_pool;
	LineId id = LINE_NONE;

	LWLockAcquire(shared.pool_lock, LW_EXCLUSIVE);
	if (pool->first_free != LINE_NONE)
	{
		id = pool->first_free;
		pool->first_free = shared.project_seats[id].next_free;
	}
	else if (pool->ever_used < (uint32) settings.max_projects)
	{
		id = settings.max_queues + ++pool->ever_used;
		shared.project_seats[id].board = 0;
	}
	pool->in_use += id != LINE_NONE;
	LWLockRelease(shared.pool_lock);
	return id;
}

/* Finds the seat or makes it, as of a project with no job.  If there is no room, the board notes that. */
LineId
project_seat_open(Board *board, int32 project_key)
{
	Backlog *backlog = &board->backlog;
	LineId	 id = project_seat_find(board, project_key);

	if (id != LINE_NONE)
		return id;
	id = project_key == 0 ? project_seat_of_default(board) : project_seat_take();
	if (id == LINE_NONE)
	{
		backlog->unseated = backlog->unseated_again = true;
		return LINE_NONE;
	}

	shared.project_places[id] = (LinePlace){0};
	shared.project_members[id] = (SplitMember){0};
	shared.project_seats[id] = (ProjectSeat){.board = board->id,
											 .project_key = project_key,
											 .version = ++backlog->versions,
											 .counted_all = backlog->surveyed && !backlog->unseated,
											 .used_at = GetCurrentTimestamp()};
	pg_atomic_init_u64(&shared.project_seats[id].drift, 0);
	if (project_key != 0)
	{
		line_insert(&backlog->seats, shared.project_keys, id, &(LineEntry){.key = project_key});
		backlog->tracks_use = true;
	}
	return id;
}

/* Nothing is known of how many ready jobs it has, until a request counts them. */
void
project_seat_lose_count(LineId id)
{
	ProjectSeat *seat = &shared.project_seats[id];

	seat->counted = -(int64) pg_atomic_read_u64(&seat->drift);
	seat->counted_all = false;
}

/* Its ready jobs, as far as is known, less those that are being granted. */
int64
project_seat_count(LineId id)
{
	ProjectSeat *seat = &shared.project_seats[id];
	int64		 count = seat->counted + (int64) pg_atomic_read_u64(&seat->drift) - seat->taking;

	return Max(count, seat->counted_all ? 0 : 1);
}

/* Puts the project among those that have jobs, whatever its spans say. */
void
project_seat_offer(Board *board, LineId id)
{
	SplitContext context = project_seat_context(board, id);

	split_offer(&context, (double) project_seat_count(id));
}

/* Call after adding to its spans. */
void
project_seat_widened(Board *board, LineId id)
{
	shared.project_seats[id].version = ++board->backlog.versions;
	project_seat_offer(board, id);
	board_stir(board);
}

/* Whatever had it set aside may be over. */
void
project_seat_reopen(Board *board, LineId id)
{
	SplitContext context = project_seat_context(board, id);

	shared.project_seats[id].openings++;
	if (!shared.project_members[id].aside)
		return;
	split_withdraw(&context);
	project_seat_offer(board, id);
	board_stir(board);
}

/* The same at every queue of this database.  Raises no error, so a commit may call it. */
void
project_seat_reopen_all(int32 project_key)
{
	int boards;

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	boards = shared.control->boards_ever_used;
	for (int i = 0; i < boards; i++)
	{
		Board *board = board_lock(shared.boards[i].instance == instance_current() ? shared.boards[i].id : 0,
								  LW_EXCLUSIVE);
		LineId id;

		if (board == NULL)
			continue;
		if ((id = project_seat_find(board, project_key)) != LINE_NONE)
		{
			project_seat_reopen(board, id);
			board_stir(board);
		}
		board_unlock(board);
	}
	LWLockRelease(shared.registry_lock);
}

static bool
project_seat_is_idle(LineId id, Duration life, TimestampTz now)
{
	const ProjectSeat *seat = &shared.project_seats[id];

	return seat->ready.count == 0 &&
		   now - seat->used_at >= (shared.project_members[id].running > 0 ? LONGEST_IDLE_LIFE : life);
}

/* Only the launcher frees seats, so one that is in use stays at its board meanwhile. */
static void
project_seat_free_if_idle(LineId id, Duration life, TimestampTz now)
{
	ProjectSeat *seat = &shared.project_seats[id];
	BoardId		 board_id = *(volatile BoardId *) &seat->board;
	Pool		*pool = &shared.control->project_pool;
	Board		*board;

	if (board_id == 0 || (board_peek(board_id) != NULL && !project_seat_is_idle(id, life, now)))
		return;

	if ((board = board_lock(board_id, LW_EXCLUSIVE)) != NULL)
	{
		SplitContext context = project_seat_context(board, id);
		bool		 idle = project_seat_is_idle(id, life, now);

		if (idle)
		{
			split_withdraw(&context);
			line_remove(&board->backlog.seats, shared.project_keys, id);
		}
		board_unlock(board);
		if (!idle)
			return;
	}

	LWLockAcquire(shared.pool_lock, LW_EXCLUSIVE);
	seat->board = 0;
	seat->next_free = pool->first_free;
	pool->first_free = id;
	pool->in_use--;
	LWLockRelease(shared.pool_lock);
}

/* Frees the seats of idle projects, and of boards that have gone.  For the launcher. */
void
project_seat_tidy(void)
{
	TimestampTz now = GetCurrentTimestamp();
	Pool		pool;

	LWLockAcquire(shared.pool_lock, LW_SHARED);
	pool = shared.control->project_pool;
	LWLockRelease(shared.pool_lock);

	for (uint32 i = 1; i <= pool.ever_used; i++)
		project_seat_free_if_idle(settings.max_queues + i,
								  pool.in_use > 0.9 * settings.max_projects ? 0 : IDLE_LIFE, now);
}
