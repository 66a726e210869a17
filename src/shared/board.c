/*
 * board.c
 *     A queue's part of shared memory.
 *
 * A queue gets a board when a node first asks it for work.  Without one, it
 * serves nodes as they come.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/spin.h"

#include "settings.h"
#include "shared/layout.h"

/* A few microseconds. */
#define LOCK_TRIES 100

/* Lapses applied in one hold of the lock. */
#define TIDY_BATCH 16

/* Frees the boards of queues whose creation was rolled back, among others. */
#define IDLE_BOARD_LIFE USECS_PER_DAY

/* Where this backend last found each queue's board. */
static BoardId found[64];

static Board *
board_slot(BoardId id)
{
	return &shared.boards[id % settings.max_queues];
}

/* A hold is over far sooner than a backend can be put to sleep and woken, and LWLocks do not spin. */
static void
board_acquire(LWLock *lock, LWLockMode mode)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++)
	{
		if (LWLockConditionalAcquire(lock, mode))
			return;
		SPIN_DELAY();
	}
	LWLockAcquire(lock, mode);
}

/* NULL if the board has gone. */
Board *
board_lock(BoardId id, LWLockMode mode)
{
	Board *board = board_slot(id);

	if (id == 0)
		return NULL;
	board_acquire(&board->lock, mode);
	if (board->id == id)
		return board;
	LWLockRelease(&board->lock);
	return NULL;
}

void
board_unlock(Board *board)
{
	LWLockRelease(&board->lock);
}

TurnContext
board_context(Board *board, LineId seat, TimestampTz now)
{
	return (TurnContext){settings_policy(), &board->turns, shared.places,
						 shared.members,	seat,		   clock_seconds(now)};
}

static bool
board_serves(const Board *board, int32 queue_key)
{
	return board->id != 0 && board->instance == instance_current() && board->queue_key == queue_key;
}

static BoardId
board_search(int32 queue_key)
{
	for (int i = 0; i < shared.control->boards_ever_used; i++)
	{
		if (board_serves(&shared.boards[i], queue_key))
			return shared.boards[i].id;
	}
	return 0;
}

/* Raises no error, so a commit may call it. */
BoardId
board_find(int32 queue_key)
{
	BoardId *id = &found[(uint32) queue_key % lengthof(found)];

	if (*id == 0 || board_slot(*id)->id != *id || !board_serves(board_slot(*id), queue_key))
	{
		LWLockAcquire(shared.registry_lock, LW_SHARED);
		*id = board_search(queue_key);
		LWLockRelease(shared.registry_lock);
	}
	return *id;
}

static Board *
board_take_slot(void)
{
	Board *board;

	for (int i = 0; i < shared.control->boards_ever_used; i++)
	{
		if (shared.boards[i].id == 0)
			return &shared.boards[i];
	}
	if (shared.control->boards_ever_used == settings.max_queues)
		return NULL;

	board = &shared.boards[shared.control->boards_ever_used++];
	LWLockInitialize(&board->lock, shared.control->board_tranche);
	board->uses = 0;
	return board;
}

static BoardId
board_create(int32 queue_key, const char *name)
{
	Board *board = board_take_slot();

	if (board == NULL)
		return 0;

	LWLockAcquire(&board->lock, LW_EXCLUSIVE);
	memset(&board->id, 0, sizeof(Board) - offsetof(Board, id));
	board->instance = instance_current();
	board->queue_key = queue_key;
	board->backlog = (Backlog){BACKLOG_BEGINNING, DT_NOBEGIN, BACKLOG_UNKNOWN, 0, GetCurrentTimestamp()};
	waiter_init_board(board);
	strlcpy(board->name, name, sizeof(board->name));
	board->id = layout_next_id(&board->uses, (int) (board - shared.boards), settings.max_queues);
	LWLockRelease(&board->lock);
	return board->id;
}

/* Finds the queue's board, or makes one if there is room. */
BoardId
board_open(int32 queue_key, const char *name)
{
	BoardId id = board_find(queue_key);

	if (id != 0)
		return id;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	id = board_search(queue_key);
	if (id == 0 && instance_exists(instance_current()))
		id = board_create(queue_key, name);
	LWLockRelease(shared.registry_lock);

	if (id == 0 && pg_atomic_test_set_flag(&shared.control->warned_of_queues))
		ereport(WARNING, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						  errmsg("fairsched has no room in shared memory for queue \"%s\"", name),
						  errdetail("Such queues serve nodes in the order that they ask."),
						  errhint("Raise fairsched.max_queues.")));
	return id;
}

/* The caller holds the registry lock.  The launcher frees the board's seats later. */
static void
board_retire(BoardId id)
{
	Board *board = board_lock(id, LW_EXCLUSIVE);

	if (board == NULL)
		return;
	board->id = 0;
	board_unlock(board);
}

void
board_free(BoardId id)
{
	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	board_retire(id);
	LWLockRelease(shared.registry_lock);
}

/* The caller holds the registry lock. */
void
board_free_all(InstanceId instance)
{
	for (int i = 0; i < shared.control->boards_ever_used; i++)
	{
		if (shared.boards[i].instance == instance)
			board_retire(shared.boards[i].id);
	}
}

/* Applies every lapse that is due, a few at a time.  ready_since is CLOCK_NEVER if no job is ready. */
void
board_tidy(BoardId id, TimestampTz ready_since, TimestampTz now)
{
	bool   more = true;
	Board *board;

	while (more && (board = board_lock(id, LW_EXCLUSIVE)) != NULL)
	{
		TurnContext context = board_context(board, LINE_NONE, now);
		int64		length = turn_line_length(&board->turns);

		more = turn_tidy(&context, ready_since == CLOCK_NEVER ? INFINITY : clock_seconds(ready_since),
						 TIDY_BATCH);
		if (turn_line_length(&board->turns) < length)
			waiter_stir(board);
		board_unlock(board);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Keeps lapses from piling up for the request that finds the next job. */
void
board_tidy_all(void)
{
	TimestampTz now = GetCurrentTimestamp();

	for (int i = 0;; i++)
	{
		BoardId id = 0;
		Board  *board;
		bool	past_the_end;
		bool	idle;

		LWLockAcquire(shared.registry_lock, LW_SHARED);
		past_the_end = i >= shared.control->boards_ever_used;
		if (!past_the_end)
			id = shared.boards[i].id;
		LWLockRelease(shared.registry_lock);
		if (past_the_end)
			return;
		if ((board = board_lock(id, LW_SHARED)) == NULL)
			continue;

		idle = now - board->backlog.verified_at > IDLE_BOARD_LIFE &&
			   presence_online(settings_policy(), &board->presence, clock_seconds(now)) == 0;
		board_unlock(board);
		if (idle)
			board_free(id);
		else
			board_tidy(id, CLOCK_NEVER, now);
	}
}

int64
board_line_length(BoardId id)
{
	Board *board = board_lock(id, LW_SHARED);
	int64  length;

	if (board == NULL)
		return 0;
	length = turn_line_length(&board->turns);
	board_unlock(board);
	return length;
}
