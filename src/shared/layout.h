/*
 * layout.h
 *     What is in shared memory, and which lock guards it.  Private to src/shared.
 *
 * All of it may be lost or full, at the cost of a few turns of fairness.  The
 * tables alone decide who holds a job.  A node's renewal is lost only in an outage,
 * which engine/deadline.c makes up for.
 *
 *     registry lock    the instances, and which boards are in use
 *     roster locks     each a share of the roster's buckets, their entries, and
 *                      the links between those entries' seats
 *     a board's lock   all of the board, its waiters, and the contents of its
 *                      seats, places and members, and its projects' seats
 *     account lock     the account seats and their buckets.  What the turn rule
 *                      keeps for an account is guarded by its board's lock
 *     pool lock        the free entries, seats and seats of projects
 *     a block's lock   the renewals of some entries of the roster
 *     a spinlock       the gaps of one index
 *     bookmark lock    the bookmarks; no other is held with it
 *
 * Locks are taken in that order.  Nothing that can raise an error or wait runs
 * while one is held.
 */
#ifndef FAIRSCHED_LAYOUT_H
#define FAIRSCHED_LAYOUT_H

#include "lib/pairingheap.h"
#include "port/atomics.h"
#include "storage/itemptr.h"
#include "storage/lwlock.h"

#include "bounds.h"
#include "clock.h"
#include "policy/presence.h"
#include "policy/share.h"
#include "policy/spans.h"
#include "policy/split.h"
#include "policy/straggler.h"
#include "policy/turn.h"
#include "shared/ids.h"
#include "shared/sweep_state.h"

#define MAX_INSTANCES	1024
#define ROSTER_LOCKS	64
#define LOCATOR_SLOTS	65536
#define LEASE_ROW_SLOTS 65536
#define ROTAS			16384
#define BOOKMARKS		16384

/* The extension in one database. */
typedef struct Instance
{
	InstanceId		 id; /* 0 while the slot is free */
	uint32			 uses;
	Oid				 database;
	Oid				 extension;
	TimestampTz		 since;
	Duration		 paused_for;  /* in all, since then */
	pg_atomic_uint32 busy;		  /* its tables have changed since the sweeper last looked */
	pg_atomic_uint32 interest;	  /* see interest.c */
	pg_atomic_uint64 grace_until; /* the latest end of an outage's grace that a node was told of */
	SweepRecord		 sweeps;
	SweepMarks		 marks;
	GapList			 gaps[GAP_INDEXES];
} Instance;

/* One project at one queue, with hints about its ready rows; see backlog.c. */
typedef struct ProjectSeat
{
	BoardId			 board; /* 0 while it is free */
	int32			 project_key;
	LineId			 next_free;
	uint32			 version;  /* moves when the spans may have widened */
	uint32			 openings; /* moves when it may lend again after being set aside */
	int32			 taking;   /* grants that have yet to commit */
	bool			 counted_all;
	int64			 counted; /* with the drift, the number of ready jobs or a lower bound */
	pg_atomic_uint64 drift;	  /* what commits have added and taken; needs no lock */
	TimestampTz		 used_at;
	int64			 sighted_job; /* its first, as of the last survey */
	Spans			 ready;
	UsualTime		 usual;
	double			 highest_usual; /* per_cost, since that last called for a look */
} ProjectSeat;

/* What a queue knows of its rows as a whole. */
typedef struct Backlog
{
	Position	first_due;
	uint32		due_version;
	uint32		versions;		/* the latest of any seat */
	bool		tracks_use;		/* it has met a second project, or set one aside */
	bool		surveyed;		/* all its projects have been looked for once */
	bool		unseated;		/* some project with jobs may have no seat */
	bool		unseated_again; /* since the present round of surveys began */
	int32		survey_from;	/* the key of the next project to look for */
	TimestampTz surveyed_at;
	Duration	survey_every;
	Line		seats; /* by project key, but for the default */
	SplitQueue	split;
} Backlog;

/* When a queue's watched leases are worth reading; see lookout.c. */
typedef struct Lookout
{
	TimestampTz look_at;
	TimestampTz rest_until;
	double		backup_after; /* that the last look went by */
	TimestampTz watched_at;	  /* when there last were any; 0 once that is long ago */
} Lookout;

/*
 * One queue.  What seldom changes comes first, so that most of it shares no cache
 * line with the lock.  A new board has zeros in `changes` and all that follows.
 */
struct Board
{
	char		  name[LIMIT_NAME_BYTES + 1];
	BoardId		  id; /* 0 while the slot is free; set under both locks */
	InstanceId	  instance;
	int32		  queue_key;
	Policy		  policy; /* as its latest request saw it */
	LWLock		  lock;
	uint32		  uses;
	uint32		  changes; /* moves when a waiter might now be served */
	TimestampTz	  used_at;
	TimestampTz	  had_jobs_at; /* when some last arrived */
	Backlog		  backlog;
	Lookout		  lookout;
	TurnQueue	  turns;
	PresenceQueue presence;
	ShareLoad	  load;
	pairingheap	  waiters;
	uint64		  waiters_ever;
};

/* What a database knows of jobs at queues that have no board, or a quiet one; see arrival.c. */
typedef struct Arrivals
{
	pg_atomic_uint32 unseen;   /* moves when such jobs may have come */
	pg_atomic_uint32 searched; /* its value before the last search that left none unseen */
	pg_atomic_uint64 search_at;
} Arrivals;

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

/* One account at one queue, together with the TurnAccount of the same index. */
typedef struct AccountSeat
{
	uint64		  key;
	TurnAccountId next;	 /* in its bucket */
	uint32		  seats; /* whose members name it */
} AccountSeat;

#define LAYOUT_ACCOUNT_BUCKETS (settings.max_nodes / 2 + 1)

/* One backend waiting at one queue. */
typedef struct Waiter
{
	pairingheap_node link;
	double			 key;
	uint64			 arrival;
	uint32			 seen; /* the board's changes when it last looked */
	int				 backend;
} Waiter;

/* One backend, in a cache line of its own; see lenders.c. */
typedef union Lender
{
	pg_atomic_uint64 entered; /* the mark that it found, or 0 */
	char			 padding[PG_CACHE_LINE_SIZE];
} Lender;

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
	Pool			 project_pool;
	pg_atomic_uint32 rotas[ROTAS];
	uint32			 accounts_ever_used;
	uint32			 accounts_unused; /* of those */
	TurnAccountId	 account_hand;	  /* the last to be reused */
	pg_atomic_flag	 warned_of_nodes;
	pg_atomic_flag	 warned_of_queues;
	pg_atomic_uint32 backends_waiting;
	pg_atomic_uint64 lenders_mark;
	TimestampTz		 alive_at;	 /* under the registry lock */
	TimestampTz		 resumed_at; /* likewise */
	bool			 crowded;	 /* a database is waiting for a sweeper */
} Control;

typedef struct Shared
{
	Control				*control;
	Instance			*instances;
	struct Bookmark		*bookmarks;
	struct Court		*courts; /* see juries.c */
	Board				*boards;
	uint32				*buckets;
	RosterEntry			*entries;
	struct RenewalBlock *renewal_blocks; /* see renewal.c */
	Seat				*seats;
	LinePlace			*places;
	TurnMember			*members;
	TurnAccountId		*account_buckets;
	AccountSeat			*account_seats;
	TurnAccount			*accounts;
	ProjectSeat			*project_seats;
	LinePlace			*project_keys; /* for finding a seat */
	LinePlace			*project_places;
	SplitMember			*project_members;
	Waiter				*waiters;		   /* LIMIT_WAIT_QUEUES for each backend */
	Arrivals			*arrivals;		   /* one for each instance */
	pg_atomic_uint32	*waiting_anywhere; /* for each backend, its instance while it does */
	pg_atomic_uint64	*waiting_nodes;	   /* one for each backend */
	Lender				*lenders;		   /* likewise */
	pg_atomic_uint64	*locations;		   /* see locator.c */
	pg_atomic_uint64	*lease_rows;	   /* see lease_row.c */
	LWLock				*registry_lock;
	LWLock				*account_lock;
	LWLock				*pool_lock;
	LWLock				*bookmark_lock;
	LWLockPadded		*roster_locks;
} Shared;

extern Shared shared;

/* The next id of a slot: never 0, and always the slot's index modulo the number of slots. */
static inline uint32
layout_next_id(uint32 *uses, int index, int slots)
{
	*uses = *uses % (PG_UINT32_MAX / slots - 1) + 1;
	return *uses * slots + index;
}

#endif
