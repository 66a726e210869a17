/*
 * backlog.h
 *     Hints that spare a request from searching a queue's rows.
 */
#ifndef FAIRSCHED_BACKLOG_H
#define FAIRSCHED_BACKLOG_H

#include "shared/board.h"

/* A point in the order of ready jobs. */
typedef struct Position
{
	int64 place;
	int64 job_id;
} Position;

#define BACKLOG_BEGINNING ((Position){PG_INT64_MIN, 0})
#define BACKLOG_END		  ((Position){PG_INT64_MAX, 0})
#define BACKLOG_UNKNOWN	  (-1)

/* A hint that has been lost is made good within this time. */
#define BACKLOG_VERIFY_EVERY USECS_PER_SEC

typedef struct BacklogHint
{
	Position	start;	   /* no job is ready before it */
	TimestampTz next_due;  /* nor is one scheduled before this */
	int64		estimate;  /* of the ready jobs */
	uint32		changes;   /* for waiter_rank() */
	bool		verifying; /* the hints are ignored this once */
	bool		teaches;   /* what this reader sees may improve them */
	int32		queue_key;

	/* Private. */
	BoardId		board;
	uint32		version;
	TimestampTz trusted_until;
} BacklogHint;

static inline bool
backlog_precedes(Position a, Position b)
{
	return a.place < b.place || (a.place == b.place && a.job_id < b.job_id);
}

static inline Position
backlog_earlier(Position a, Position b)
{
	return backlog_precedes(a, b) ? a : b;
}

extern BacklogHint backlog_recall(BoardId board, int32 queue_key, bool will_read, TimestampTz now);
extern void		   backlog_learn_due(const BacklogHint *hint, TimestampTz next_due);
extern void		   backlog_learn_ready(const BacklogHint *hint, Position first, int64 seen, bool saw_all);

extern void backlog_note_ready(int32 queue_key, Position position);
extern void backlog_note_scheduled(int32 queue_key, TimestampTz due);
extern void backlog_note_removed(int32 queue_key, bool ready);
extern void backlog_note_settings(int32 queue_key);

extern void backlog_commit(bool prepared);
extern void backlog_abort(SubTransactionId subtransaction);

#endif
