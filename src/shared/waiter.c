/*
 * waiter.c
 *     Backends that are blocked until it is their node's turn.
 *
 * Each board keeps its waiters in a heap, in the order of the line, and only
 * the first is ever woken.  If it is not that one's turn, it is nobody's behind
 * it; if it is, it wakes the next when it leaves.  The first also keeps the
 * queue's timers, so the others in the line sleep until their wait ends.
 *
 * No wake-up is lost: a waiter reads the board's count of changes before it
 * looks for work, and whoever alters the heap or that count wakes the first
 * waiter unless it has seen the count.
 *
 * A backend that waits for a stream joins no board, and is woken like one whose
 * node has changed.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/proc.h"

#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/seat.h"
#include "shared/waiter.h"

#define MAX_NOTED_NODES 16

/* This backend's wait at one queue. */
typedef struct Wait
{
	SeatRef seat;
	bool	begun; /* the policy knows of it */
	bool	linked;
} Wait;

static bool waiting;
static Wait waits[LIMIT_WAIT_QUEUES];

/* Nodes that this transaction has changed.  One more than the array holds stands for all. */
static uint64 noted_nodes[MAX_NOTED_NODES];
static int	  noted_count;

static int
waiter_backend(void)
{
	return (int) (MyProc - ProcGlobal->allProcs);
}

static Waiter *
waiter_slot(int position)
{
	return &shared.waiters[waiter_backend() * LIMIT_WAIT_QUEUES + position];
}

static uint64
waiter_node_tag(int32 node_key)
{
	return (uint64) instance_current() << 32 | (uint32) node_key;
}

/* Call before looking for work, so that a change to the node cannot be missed. */
void
waiter_begin(int32 node_key, bool anywhere)
{
	waiting = true;
	pg_atomic_write_u32(&shared.waiting_anywhere[waiter_backend()], anywhere ? instance_current() : 0);
	pg_atomic_write_u64(&shared.waiting_nodes[waiter_backend()], waiter_node_tag(node_key));
	pg_atomic_fetch_add_u32(&shared.control->backends_waiting, 1);
}

/* No node's key is negative.  Two streams that share one only wake each other's waiters in vain. */
static int32
waiter_stream_key(const char *stream)
{
	return (int32) hash_bytes((const unsigned char *) stream, (int) strlen(stream)) | PG_INT32_MIN;
}

/* Likewise, before looking for results. */
void
waiter_begin_for_stream(const char *stream)
{
	waiter_begin(waiter_stream_key(stream), false);
}

/* Tells the policy of the wait, and returns the waiter's key in the heap. */
static double
waiter_take_seat(Board *board, Wait *wait, WaiterRank rank, TimestampTz now)
{
	TurnContext context = seat_context(board, &wait->seat, now);

	if (context.id == LINE_NONE)
		return rank == WAITER_IN_LINE ? 0 : INFINITY;

	if (!wait->begun)
		turn_wait_begin(&context);
	wait->begun = true;

	/* Unlike a node that polls, it would take any job that comes. */
	seat_hear(board, &context, INFINITY);
	if (rank != WAITER_IN_LINE)
		return INFINITY;
	presence_want(&board->presence, &shared.seats[context.id].presence, PG_INT32_MAX);
	presence_refuse(&board->presence, clock_seconds(now + clock_from_ms(settings.max_wait)));
	return turn_wait_key(&context);
}

/*
 * Takes or changes this backend's place among a queue's waiters, after a look
 * for work that began at `seen` changes.  position numbers the call's queues.
 * Returns true if it is now the one that keeps the queue's timers.
 */
bool
waiter_rank(int position, const SeatRef *seat, WaiterRank rank, uint32 seen, TimestampTz now)
{
	Wait   *wait = &waits[position];
	Waiter *waiter = waiter_slot(position);
	Waiter *was_first;
	Waiter *first;
	Board  *board;
	double	key;

	Assert(waiting && position < LIMIT_WAIT_QUEUES);
	if (wait->seat.board == 0)
		wait->seat = *seat;
	if ((board = board_lock(wait->seat.board, LW_EXCLUSIVE)) == NULL)
	{
		*wait = (Wait){0};
		return true;
	}

	key = waiter_take_seat(board, wait, rank, now);
	was_first = board_first_waiter(board);
	if (wait->linked)
		pairingheap_remove(&board->waiters, &waiter->link);
	if (!wait->linked || key != waiter->key || rank == WAITER_PASSED_BY)
		waiter->arrival = board->waiters_ever++;
	waiter->key = key;
	waiter->seen = seen;
	waiter->backend = waiter_backend();
	wait->linked = rank != WAITER_ABSENT;
	if (wait->linked)
		pairingheap_add(&board->waiters, &waiter->link);

	/* Two that are passed by must not wake each other for ever. */
	first = board_first_waiter(board);
	if (first != NULL &&
		(first->seen != board->changes || (was_first == waiter && first != waiter && first->key < INFINITY)))
		board_wake(first->backend);
	board_unlock(board);
	return first == waiter;
}

static void
waiter_unlink(int position)
{
	Wait  *wait = &waits[position];
	Board *board = wait->linked ? board_lock(wait->seat.board, LW_EXCLUSIVE) : NULL;
	bool   was_first;

	wait->linked = false;
	if (board == NULL)
		return;
	was_first = board_first_waiter(board) == waiter_slot(position);
	pairingheap_remove(&board->waiters, &waiter_slot(position)->link);
	if (was_first && board_first_waiter(board) != NULL)
		board_wake(board_first_waiter(board)->backend);
	board_unlock(board);
}

/* Gives up this backend's places, if it is waiting, to those behind. */
void
waiter_stand_aside(void)
{
	for (int i = 0; waiting && i < LIMIT_WAIT_QUEUES; i++)
	{
		seat_step_out(&waits[i].seat);
		waiter_unlink(i);
	}
}

static void
waiter_leave(int position, int32 jobs_unmet, TimestampTz now)
{
	Wait	   *wait = &waits[position];
	TurnContext context;
	Board	   *board;

	if (wait->begun && (board = seat_lock(&wait->seat, &context, now)) != NULL)
	{
		Presence *presence = &shared.seats[wait->seat.id].presence;

		seat_hear(board, &context, INFINITY);
		presence_want(&board->presence, presence, Min(presence->unmet, jobs_unmet));
		turn_wait_end(&context);
		board_unlock(board);
	}
	waiter_unlink(position);
	*wait = (Wait){0};
}

void
waiter_end(int32 jobs_unmet)
{
	TimestampTz now = GetCurrentTimestamp();

	for (int i = 0; i < LIMIT_WAIT_QUEUES; i++)
		waiter_leave(i, jobs_unmet, now);
	pg_atomic_write_u64(&shared.waiting_nodes[waiter_backend()], 0);
	pg_atomic_write_u32(&shared.waiting_anywhere[waiter_backend()], 0);
	pg_atomic_fetch_sub_u32(&shared.control->backends_waiting, 1);
	waiting = false;
}

/* After an error, a cancel or a shutdown, no job may be held for this caller. */
void
waiter_abort(void)
{
	if (!waiting)
		return;
	waiter_stand_aside();
	waiter_end(0);
}

/* A slot has come free, or the node's health has changed. */
void
waiter_note_node(int32 node_key)
{
	uint64 tag = waiter_node_tag(node_key);

	if (noted_count > MAX_NOTED_NODES || (noted_count > 0 && noted_nodes[noted_count - 1] == tag))
		return;
	if (noted_count < MAX_NOTED_NODES)
		noted_nodes[noted_count] = tag;
	noted_count++;
}

static bool
waiter_was_noted(uint64 tag)
{
	if (noted_count > MAX_NOTED_NODES)
		return tag >> 32 == noted_nodes[0] >> 32;

	for (int i = 0; i < noted_count; i++)
	{
		if (noted_nodes[i] == tag)
			return true;
	}
	return false;
}

/* One of its jobs has finished, or it has been closed or dropped. */
void
waiter_note_stream(const char *stream)
{
	int32 key = waiter_stream_key(stream);

	if (!waiter_was_noted(waiter_node_tag(key)))
		waiter_note_node(key);
}

/* At the end of the transaction. */
void
waiter_wake_nodes(bool committed)
{
	if (committed && noted_count > 0 && pg_atomic_read_u32(&shared.control->backends_waiting) > 0)
	{
		for (int backend = 0; backend < MaxBackends; backend++)
		{
			if (waiter_was_noted(pg_atomic_read_u64(&shared.waiting_nodes[backend])))
				board_wake(backend);
		}
	}
	noted_count = 0;
}
