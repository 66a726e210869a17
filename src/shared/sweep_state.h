/*
 * sweep_state.h
 *     What one pass of the sweeper leaves for the next.  All zeros is the beginning.
 */
#ifndef FAIRSCHED_SWEEP_STATE_H
#define FAIRSCHED_SWEEP_STATE_H

#include "port/atomics.h"
#include "storage/itemptr.h"
#include "storage/spin.h"

#include "clock.h"

/* An entry of an index, by its first column and its row's address.  All zeros is before the first. */
typedef struct IndexPosition
{
	int64			key;
	ItemPointerData tid;
} IndexPosition;

/* Where the chores that visit every node go on. */
typedef struct SweepRound
{
	int	  next_seat;
	int32 next_node;
} SweepRound;

/* The kinds of row that retention deletes. */
typedef enum Retained
{
	RETAINED_LEASES,
	RETAINED_JOBS,
	RETAINED_EVENTS,
	RETAINED_KINDS
} Retained;

/* See engine/retention.c. */
typedef struct RetentionMarks
{
	IndexPosition first_look;
	IndexPosition second_look;
	TimestampTz	  second_look_at;
} RetentionMarks;

/* The search for deadlines that were set before the clock went back. */
typedef struct DeadlineCheck
{
	TimestampTz	  resumed_at; /* the outage that it follows */
	IndexPosition after;
	bool		  found_any; /* before that position */
	bool		  done;
} DeadlineCheck;

/* The round through the closed streams that have yet to finish; see engine/submitting/closing.c. */
typedef struct ClosingRound
{
	IndexPosition after;
	int64		  waiting;	 /* streams before that position whose awaited job is unfinished */
	bool		  cut_short; /* one of the others has more jobs to check */
	TimestampTz	  rests_from;
	Duration	  rest;
} ClosingRound;

/*
 * Where the walks go on that a pass had no time to finish.  If each pass began
 * them afresh, enough rows that have to stay would hide those behind them.
 */
typedef struct WalkMarks
{
	IndexPosition expiries;
	IndexPosition endings;
	IndexPosition answers;
	IndexPosition verdicts;
	IndexPosition awaited_streams;
	IndexPosition steps;
} WalkMarks;

/* Kept by the worker and sweep() alike.  The last to write wins, even if it then rolls back. */
typedef struct SweepMarks
{
	RetentionMarks retention[RETAINED_KINDS];
	IndexPosition  folded;
	TransactionId  added_up_before; /* the next transaction id when the totals were last up to date */
	DeadlineCheck  deadlines;
	ClosingRound   closing;
	WalkMarks	   walks;
} SweepMarks;

/* What one sweeper of a database leaves for the launcher and for the next. */
typedef struct SweepRecord
{
	int			  pid; /* of the sweeper at work, or 0 */
	TimestampTz	  swept_at;
	TimestampTz	  idle_until; /* unless the tables change first */
	TimestampTz	  round_ended_at;
	SweepRound	  round;
	IndexPosition reclaim_after; /* where an unfinished pass got to */
	IndexPosition silent_after;	 /* likewise */
} SweepRecord;

#define GAP_SLOT_LISTS 16

/* The indexes whose gaps are kept.  The key is the first column, a bigint or a timestamp. */
typedef enum GapIndex
{
	GAPS_NONE,
	GAPS_DEADLINES,
	GAPS_SPOT_CHECKS,
	GAPS_ENDINGS,
	GAPS_VERDICTS,
	GAPS_ENDED_LEASES,
	GAPS_RESULTS,
	GAPS_EVENTS,
	GAPS_EXPIRIES,
	GAPS_STREAMS,
	GAPS_AWAITED_STREAMS,
	GAPS_STEPS,
	GAPS_SLOTS, /* the first of several lists, among which projects are spread */
	GAP_INDEXES = GAPS_SLOTS + GAP_SLOT_LISTS
} GapIndex;

/* Both ends belong to it. */
typedef struct Gap
{
	int64 low;
	int64 high;
} Gap;

#define MAX_GAPS 8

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

#endif
