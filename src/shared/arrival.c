/*
 * arrival.c
 *     Which queues have lately had jobs, for the nodes that ask them all.
 *
 * Such a node must not take a seat at every queue, nor read the rows of each.  So
 * it asks only the queues whose boards have heard of jobs.  The rest are searched
 * in the tables: after a commit has added jobs to a queue without a board, and once
 * a second for rows that came by other roads.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "settings.h"
#include "shared/arrival.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"

#define SEARCH_EVERY USECS_PER_SEC

/* With many queues or an old snapshot a search is slow.  It gets one part in this many of the time. */
#define SEARCH_PART 100

static Arrivals *
arrival_state(void)
{
	return &shared.arrivals[instance_current() % MAX_INSTANCES];
}

static bool
arrival_was_lately(const Board *board, TimestampTz now)
{
	return now - board->had_jobs_at < clock_micros(board->policy.offline_after);
}

/*
 * A job that falls due while the node may be waiting counts too, and so does a possible straggler.
 * Without the lock this is a good guess.
 */
static bool
arrival_is_lively(const Board *board, TimestampTz now)
{
	const Backlog *backlog = &board->backlog;

	return board->id != 0 && board->instance == instance_current() &&
		   (backlog->split.offering.length > 0 || backlog->split.aside.length > 0 || backlog->unseated ||
			(backlog->surveyed && backlog->first_due.place <= now + clock_from_ms(settings.max_wait)) ||
			(board->lookout.watched_at != 0 && board->policy.backup_after > 0) ||
			arrival_was_lately(board, now));
}

/* Of the names of this database's queues that have a board, and have or lately had jobs. */
List *
arrival_list_queues(TimestampTz now)
{
	int	  boards = *(volatile int *) &shared.control->boards_ever_used;
	List *names = NIL;

	for (int i = 0; i < boards; i++)
	{
		Board *board =
			arrival_is_lively(&shared.boards[i], now) ? board_lock(shared.boards[i].id, LW_SHARED) : NULL;
		char name[LIMIT_NAME_BYTES + 1];
		bool lively;

		if (board == NULL)
			continue;
		lively = arrival_is_lively(board, now);
		strlcpy(name, board->name, sizeof(name));
		board_unlock(board);
		if (lively)
			names = lappend(names, pstrdup(name));
	}
	return names;
}

/* Returns true if the other queues should be searched, and then arrival_end_search() follows, but for a dry run. */
bool
arrival_begin_search(ArrivalSearch *search, bool dry_run, TimestampTz now)
{
	Arrivals   *state = arrival_state();
	TimestampTz search_at = (TimestampTz) pg_atomic_read_u64(&state->search_at);
	bool		due = now >= search_at || search_at - now > USECS_PER_HOUR;

	*search = (ArrivalSearch){pg_atomic_read_u32(&state->unseen), now};
	if (due && !dry_run)
		pg_atomic_write_u64(&state->search_at, now + SEARCH_EVERY);
	return due || instance_current() == 0 || search->unseen != pg_atomic_read_u32(&state->searched);
}

/* While a queue with jobs has no room for a board, every request must search. */
void
arrival_end_search(const ArrivalSearch *search, bool all_have_boards)
{
	Arrivals   *state = arrival_state();
	TimestampTz now = GetCurrentTimestamp();

	pg_atomic_write_u32(&state->searched, search->unseen - !all_have_boards);
	pg_atomic_write_u64(&state->search_at, now + Max(SEARCH_EVERY, (now - search->began_at) * SEARCH_PART));
}

static void
arrival_wake_waiters(void)
{
	pg_memory_barrier();
	if (pg_atomic_read_u32(&shared.control->backends_waiting) == 0)
		return;
	for (int backend = 0; backend < MaxBackends; backend++)
	{
		if (pg_atomic_read_u32(&shared.waiting_anywhere[backend]) == instance_current())
			board_wake(backend);
	}
}

/* Jobs have come.  Those who wait anywhere are not among the waiters of a queue that was quiet. */
void
arrival_note(Board *board)
{
	TimestampTz now = GetCurrentTimestamp();
	bool		was_quiet = !arrival_was_lately(board, now);

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	board->had_jobs_at = now;
	if (was_quiet)
		arrival_wake_waiters();
}

void
arrival_note_without_board(void)
{
	pg_atomic_fetch_add_u32(&arrival_state()->unseen, 1);
	arrival_wake_waiters();
}

/* A search has found jobs at the board's queue. */
void
arrival_note_found(BoardId id)
{
	Board *board = board_lock(id, LW_EXCLUSIVE);

	if (board == NULL)
		return;
	arrival_note(board);
	board_unlock(board);
}
