/*
 * board.c
 *     A queue's part of shared memory.
 *
 * A queue gets a board when a node first asks it for work.  Without one, it
 * serves nodes as they come.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/proc.h"

#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"

/* Lapses applied in one hold of the lock. */
#define TIDY_BATCH 16

/* A board that nobody uses is freed after this long, or sooner when there is no room for another. */
#define IDLE_LIFE		  USECS_PER_DAY
#define CROWDED_IDLE_LIFE (10 * USECS_PER_MINUTE)

/* Where this backend last found each queue's board. */
static BoardId found[64];

static Board *
board_slot(BoardId id)
{
	return &shared.boards[id % settings.max_queues];
}

/* Without its lock, so only for what is atomic and may be lost.  NULL if the board has gone. */
Board *
board_peek(BoardId id)
{
	return id != 0 && board_slot(id)->id == id ? board_slot(id) : NULL;
}

/* NULL if the board has gone. */
Board *
board_lock(BoardId id, LWLockMode mode)
{
	Board *board = board_slot(id);

	if (id == 0)
		return NULL;
	LWLockAcquire(&board->lock, mode);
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
	Assert(LWLockHeldByMe(&board->lock));
	return (TurnContext){&board->policy, &board->turns,		 shared.places,	 shared.members,
						 seat,			 clock_seconds(now), shared.accounts};
}

/* The heap has its greatest element first. */
static int
board_compare_waiters(const pairingheap_node *a, const pairingheap_node *b, void *arg)
{
	const Waiter *first = pairingheap_const_container(Waiter, link, a);
	const Waiter *second = pairingheap_const_container(Waiter, link, b);

	if (first->key != second->key)
		return first->key < second->key ? 1 : -1;
	return first->arrival < second->arrival ? 1 : -1;
}

Waiter *
board_first_waiter(Board *board)
{
	Assert(LWLockHeldByMe(&board->lock));
	if (pairingheap_is_empty(&board->waiters))
		return NULL;
	return pairingheap_container(Waiter, link, pairingheap_first(&board->waiters));
}

void
board_wake(int backend)
{
	SetLatch(&ProcGlobal->allProcs[backend].procLatch);
}

/* Something has happened that may let a waiter through. */
void
board_stir(Board *board)
{
	const Waiter *first = board_first_waiter(board);

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	board->changes++;
	if (first != NULL)
		board_wake(first->backend);
}

static bool
board_serves(const Board *board, int32 queue_key)
{
	return board->id != 0 && board->instance == instance_current() && board->queue_key == queue_key;
}

static BoardId
board_search(int32 queue_key)
{
	Assert(LWLockHeldByMe(shared.registry_lock));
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

	Assert(LWLockHeldByMeInMode(shared.registry_lock, LW_EXCLUSIVE));
	for (int i = 0; i < shared.control->boards_ever_used; i++)
	{
		if (shared.boards[i].id == 0 || !instance_exists(shared.boards[i].instance))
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
board_create(int32 queue_key, const char *name, const Policy *policy)
{
	Board *board = board_take_slot();

	if (board == NULL)
		return 0;

	LWLockAcquire(&board->lock, LW_EXCLUSIVE);
	board->id = 0;
	memset(&board->changes, 0, sizeof(Board) - offsetof(Board, changes));
	board->instance = instance_current();
	board->queue_key = queue_key;
	board->used_at = GetCurrentTimestamp();
	board->policy = *policy;
	board->backlog.first_due = POSITION_BEGINNING;
	board->waiters.ph_compare = board_compare_waiters;
	strlcpy(board->name, name, sizeof(board->name));
	board->id = layout_next_id(&board->uses, (int) (board - shared.boards), settings.max_queues);
	LWLockRelease(&board->lock);
	return board->id;
}

/* Finds the queue's board, or makes one if there is room. */
BoardId
board_open(int32 queue_key, const char *name, const Policy *policy)
{
	BoardId id = board_find(queue_key);

	if (id != 0)
		return id;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	id = board_search(queue_key);
	if (id == 0 && instance_exists(instance_current()))
		id = board_create(queue_key, name, policy);
	LWLockRelease(shared.registry_lock);

	if (id == 0 && pg_atomic_test_set_flag(&shared.control->warned_of_queues))
		ereport(WARNING, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						  errmsg("fairsched has no room in shared memory for queue \"%s\"", name),
						  errdetail("Such queues serve nodes in the order that they ask."),
						  errhint("Raise fairsched.max_queues.")));
	return id;
}

/* Its waiters look again.  Its seats are freed later. */
void
board_free(BoardId id)
{
	Board *board;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	if ((board = board_lock(id, LW_EXCLUSIVE)) != NULL)
	{
		for (; board_first_waiter(board) != NULL; pairingheap_remove_first(&board->waiters))
			board_wake(board_first_waiter(board)->backend);
		board->id = 0;
		board_unlock(board);
	}
	LWLockRelease(shared.registry_lock);
}

/*
 * Applies every lapse that is due.  ready_since is CLOCK_NEVER if no job is
 * ready.  When there are many it lets others have the lock in between, and
 * returns NULL, unlocked, if the board went meanwhile.
 */
Board *
board_tidy(Board *board, TimestampTz ready_since, TimestampTz now)
{
	BoardId id = board->id;

	do
	{
		TurnContext context = board_context(board, LINE_NONE, now);
		int64		length = turn_line_length(&board->turns);
		bool more = turn_tidy(&context, ready_since == CLOCK_NEVER ? INFINITY : clock_seconds(ready_since),
							  TIDY_BATCH);

		if (turn_line_length(&board->turns) < length)
			board_stir(board);
		if (!more)
			break;
		board_unlock(board);
		CHECK_FOR_INTERRUPTS();
	} while ((board = board_lock(id, LW_EXCLUSIVE)) != NULL);
	return board;
}

/* Over the nodes whose places have not lapsed. */
LineSums
board_line_sums(BoardId id, TimestampTz now)
{
	Board	*board = board_lock(id, LW_EXCLUSIVE);
	LineSums sums = {0};

	if (board == NULL || (board = board_tidy(board, CLOCK_NEVER, now)) == NULL)
		return sums;
	sums = line_up_to(&board->turns.line, shared.places, INFINITY, 1);
	board_unlock(board);
	return sums;
}

/* Of the ids in use. */
static List *
board_list(void)
{
	BoardId *ids = palloc(settings.max_queues * sizeof(BoardId));
	List	*list = NIL;
	int		 count;

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	count = shared.control->boards_ever_used;
	for (int i = 0; i < count; i++)
		ids[i] = shared.boards[i].id;
	LWLockRelease(shared.registry_lock);

	for (int i = 0; i < count; i++)
		list = ids[i] == 0 ? list : lappend_oid(list, ids[i]);
	pfree(ids);
	return list;
}

/*
 * Keeps lapses from piling up for the request that finds the next job.  Also
 * frees the boards of queues that went by a road which tells nobody, such as a
 * subscription.
 */
void
board_tidy_all(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List	   *ids = board_list();
	Duration	life = list_length(ids) < settings.max_queues ? IDLE_LIFE : CROWDED_IDLE_LIFE;
	ListCell   *cell;

	foreach(cell, ids)
	{
		Board *board = board_lock(lfirst_oid(cell), LW_EXCLUSIVE);
		bool   unused;

		if (board == NULL || (board = board_tidy(board, CLOCK_NEVER, now)) == NULL)
			continue;
		unused = !instance_exists(board->instance) ||
				 (now - board->used_at > life &&
				  presence_online(&board->policy, &board->presence, clock_seconds(now)) == 0);
		board_unlock(board);
		if (unused)
			board_free(lfirst_oid(cell));
	}
	list_free(ids);
}
