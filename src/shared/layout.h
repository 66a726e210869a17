/*
 * layout.h
 *     What is in shared memory, and which lock guards it.  Private to src/shared.
 *
 * All of it may be lost or full, at the cost of a few turns of fairness.  The
 * tables alone decide who holds a job.
 *
 *     registry lock    the instances, and which boards are in use
 *     roster locks     each a share of the roster's buckets, their entries, and
 *                      the links between those entries' seats
 *     a board's lock   all of the board, its waiters, and the contents of its
 *                      seats, places and members
 *     pool lock        the free entries and seats
 *     a spinlock       the gaps of one index
 *
 * Locks are taken in that order.  Nothing that can raise an error or wait runs
 * while one is held.
 *
 * An id of an instance or a board names a slot and one use of it.  Backends keep
 * ids, not pointers, and check them once they hold the lock.
 */
#ifndef FAIRSCHED_LAYOUT_H
#define FAIRSCHED_LAYOUT_H

#include "lib/pairingheap.h"
#include "port/atomics.h"
#include "storage/itemptr.h"
#include "storage/lwlock.h"
#include "storage/spin.h"

#include "bounds.h"
#include "policy/presence.h"
#include "policy/share.h"
#include "policy/turn.h"
#include "shared/bookmark.h"
#include "shared/gaps.h"
#include "shared/instance.h"
#include "shared/roster.h"

#define MAX_INSTANCES	1024
#define MAX_GAPS		8
#define ROSTER_LOCKS	64
#define BOARD_BOOKMARKS 8
#define LOCATOR_SLOTS	65536

/* The gaps of one index, in no order; see gaps.c. */
typedef struct GapList
{
	pg_atomic_uint64 reach; /* no gap, and no survey, goes beyond this key */
	slock_t			 lock;
	int				 count;
	uint32			 survey;	   /* the number of the latest */
	int64			 lowest_added; /* since it began */
	Gap				 gaps[MAX_GAPS];
} GapList;

/* The extension in one database. */
typedef struct Instance
{
	InstanceId		 id; /* 0 while the slot is free */
	uint32			 uses;
	Oid				 database;
	Oid				 extension;
	TimestampTz		 since;
	pg_atomic_uint32 busy; /* its tables have changed since the sweeper last looked */
	SweepRecord		 sweeps;
	SweepMarks		 marks;
	GapList			 gaps[GAP_INDEXES];
} Instance;

/* Hints about a queue's rows; see backlog.c. */
typedef struct Backlog
{
	Position	start;
	TimestampTz next_due;
	int64		estimate;
	uint32		version; /* moves when start or next_due may have been lowered */
	TimestampTz verified_at;
} Backlog;

/* One queue. */
typedef struct Board
{
	LWLock		  lock;
	uint32		  uses;
	BoardId		  id; /* 0 while the slot is free; set under both locks */
	InstanceId	  instance;
	int32		  queue_key;
	uint32		  changes; /* moves when a waiter might now be served */
	Backlog		  backlog;
	TurnQueue	  turns;
	PresenceQueue presence;
	ShareLoad	  load;
	pairingheap	  waiters;
	uint64		  waiters_ever;
	Bookmark	  bookmarks[BOARD_BOOKMARKS];
	char		  name[LIMIT_NAME_BYTES + 1];
} Board;

/* One node. */
typedef struct RosterEntry
{
	TimestampTz		last_seen_at;
	InstanceId		instance;
	int32			node_key;
	uint32			next; /* in its bucket */
	LineId			first_seat;
	ItemPointerData row; /* where its newest version was last seen */
	uint16			tag; /* more bits of its name's hash */
} RosterEntry;

/* One node at one queue, together with the place and the member of the same index. */
typedef struct Seat
{
	BoardId	  board;
	int32	  node_key;
	LineId	  next; /* of the same node */
	float	  weight;
	ShareLoad load;
	Presence  presence;
} Seat;

/* One backend waiting at one queue. */
typedef struct Waiter
{
	pairingheap_node link;
	double			 key;
	uint64			 arrival;
	uint32			 seen; /* the board's changes when it last looked */
	int				 backend;
} Waiter;

/* Hands out the indexes 1 to max_nodes, low ones first, so that pages are touched only as needed. */
typedef struct Pool
{
	uint32 ever_used;
	uint32 in_use;
	uint32 first_free;
} Pool;

typedef struct Control
{
	uint64			 hash_seed;
	int				 board_tranche;
	int				 instances_ever_used;
	int				 boards_ever_used;
	Pool			 entry_pool;
	Pool			 seat_pool;
	pg_atomic_flag	 warned_of_nodes;
	pg_atomic_flag	 warned_of_queues;
	pg_atomic_uint32 backends_waiting;
	TimestampTz		 alive_at;	 /* under the registry lock */
	TimestampTz		 resumed_at; /* likewise */
	bool			 crowded;	 /* a database is waiting for a sweeper */
} Control;

typedef struct Shared
{
	Control			 *control;
	Instance		 *instances;
	Board			 *boards;
	uint32			 *buckets;
	RosterEntry		 *entries;
	Seat			 *seats;
	LinePlace		 *places;
	TurnMember		 *members;
	Waiter			 *waiters;		 /* LIMIT_WAIT_QUEUES for each backend */
	pg_atomic_uint64 *waiting_nodes; /* one for each backend */
	pg_atomic_uint64 *locations;	 /* see locator.c */
	LWLock			 *registry_lock;
	LWLock			 *pool_lock;
	LWLockPadded	 *roster_locks;
} Shared;

extern Shared shared;

/* The next id of a slot: never 0, and always the slot's index modulo the number of slots. */
static inline uint32
layout_next_id(uint32 *uses, int index, int slots)
{
	*uses = *uses % (PG_UINT32_MAX / slots - 1) + 1;
	return *uses * slots + index;
}

/* board.c */
extern Board	  *board_lock(BoardId id, LWLockMode mode);
extern void		   board_unlock(Board *board);
extern TurnContext board_context(Board *board, LineId seat, TimestampTz now);
extern void		   board_free_all(InstanceId instance);

/* gaps.c */
extern void gaps_reset(Instance *instance, bool first_use);

/* seat.c */
extern Board *seat_lock(const SeatRef *seat, TurnContext *context, TimestampTz now);
extern void	  seat_hear(Board *board, const TurnContext *context, double lapse_after);

/* waiter.c */
extern void waiter_init_board(Board *board);
extern void waiter_stir(Board *board);

#endif
