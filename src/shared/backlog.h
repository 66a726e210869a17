/*
 * backlog.h
 *     Hints that spare a request from searching a queue's rows.
 */
#ifndef FAIRSCHED_BACKLOG_H
#define FAIRSCHED_BACKLOG_H

#include "clock.h"
#include "policy/spans.h"
#include "shared/ids.h"

/* A hint that has been lost is made good within this time, unless reading the rows is very slow. */
#define BACKLOG_VERIFY_EVERY USECS_PER_SEC

typedef enum BacklogUse
{
	BACKLOG_TO_LEASE,
	BACKLOG_TO_EXPLAIN, /* it teaches nothing */
	BACKLOG_TO_PROMOTE	/* it never verifies */
} BacklogUse;

typedef struct BacklogHint
{
	Spans	 ready;		  /* no job is ready outside these */
	Position first_due;	  /* nor is one scheduled before this, whose place is a time */
	int64	 count;		  /* of the ready jobs: at least this many, */
	bool	 counted_all; /* or about this many */
	bool	 verifying;	  /* the hints are ignored this once, and the rows should be counted */

	/* Private. */
	bool		teaches;
	int32		queue_key;
	uint32		version;
	int64		drift;
	TimestampTz trusted_until;
} BacklogHint;

/* What a reader saw, going by a hint.  All zeros is nothing. */
typedef struct BacklogLesson
{
	bool	 read_ready;
	Position first_ready;
	int64	 count; /* of ready rows, even those that others are taking */
	bool	 counted_all;
	bool	 read_scheduled;
	Position first_due;
	Duration verified_in;
} BacklogLesson;

static inline bool
backlog_has_due(const BacklogHint *hint, TimestampTz now)
{
	return hint->first_due.place <= now;
}

/* For src/shared.  The board of a recall may be NULL. */
extern BacklogHint backlog_recall(Board *board, int32 queue_key, BacklogUse use, TimestampTz now);
extern void		   backlog_learn(Board *board, const BacklogHint *hint, const BacklogLesson *lesson);

/* The same, for a caller that is not a node's visit. */
extern BacklogHint backlog_lock_and_recall(BoardId board_id, int32 queue_key, TimestampTz now);
extern void backlog_lock_and_learn(BoardId board_id, const BacklogHint *hint, const BacklogLesson *lesson);

extern void backlog_note_ready(int32 queue_key, Position position);
extern void backlog_note_scheduled(int32 queue_key, Position due);
extern void backlog_note_removed(int32 queue_key, bool ready);

extern void backlog_commit(bool prepared);
extern void backlog_abort(SubTransactionId subtransaction);

#endif
