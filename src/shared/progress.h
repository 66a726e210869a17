/*
 * progress.h
 *     What one pass of the sweeper leaves for the next.  All zeros is the beginning.
 */
#ifndef FAIRSCHED_PROGRESS_H
#define FAIRSCHED_PROGRESS_H

#include "storage/itemptr.h"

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

/* Kept by the worker and sweep() alike.  The last to write wins, even if it then rolls back. */
typedef struct SweepMarks
{
	RetentionMarks retention[RETAINED_KINDS];
	IndexPosition  folded;
	TransactionId  added_up_before; /* the next transaction id when the totals were last up to date */
	DeadlineCheck  deadlines;
} SweepMarks;

#endif
