/*
 * backlog.h
 *     Hints that spare a request from searching a queue's rows, and say whose jobs are next.
 */
#ifndef FAIRSCHED_BACKLOG_H
#define FAIRSCHED_BACKLOG_H

#include "clock.h"
#include "policy/spans.h"
#include "shared/ids.h"

/* A hint that has been lost is made good within about this time, unless reading the rows is very slow. */
#define BACKLOG_SURVEY_EVERY USECS_PER_SEC

/* Where the rows of one kind are: a project's ready jobs, or all the scheduled ones, whose places are times. */
typedef struct BacklogHint
{
	int32 project_key;
	Spans spans;	   /* there is none outside these */
	int64 count;	   /* of ready jobs: at least this many, */
	bool  counted_all; /* or about this many */
	int64 elsewhere;   /* the ready jobs of the queue's other projects */
	bool  teaches;	   /* the board may learn from what is read by this hint */

	/* Private. */
	uint32		version;
	uint32		openings;
	int64		drift;
	TimestampTz trusted_until;
} BacklogHint;

/* What a reader saw, going by a hint.  All zeros is nothing. */
typedef struct BacklogLesson
{
	bool	 read;
	Position first;
	int64	 count; /* of rows, even those that others are taking */
	bool	 counted_all;
} BacklogLesson;

/* How many projects a request can pass over, and be sure to miss no other. */
#define BACKLOG_PASSED 7

/* A request's way through a queue's projects.  The caller fills in the first two fields, and zeroes the rest. */
typedef struct BacklogCursor
{
	int32 queue_key;
	bool  dry_run; /* it teaches nothing */

	bool		survey_due; /* see backlog_learn_survey() */
	bool		survey_all;
	int32		survey_from;
	bool		incomplete; /* projects that it will not name may have jobs */
	bool		some_aside;
	bool		tracks_use; /* the next project must be chosen again after each grant */
	BacklogHint scheduled;
	bool		found; /* a project that may have ready jobs */
	BacklogHint project;

	/* What the request has to tell the board, at the next hold of its lock. */
	BacklogLesson scheduled_lesson;
	BacklogLesson lesson;
	double		  granted_at_share; /* 0 unless the project was granted a job */
	bool		  set_aside;

	/* Private. */
	uint32 steps_left;
	int	   count_passed;
	int32  passed[BACKLOG_PASSED]; /* their keys */
} BacklogCursor;

/* A project's first ready row, found without hints. */
typedef struct Sighting
{
	int32	 project_key;
	Position first;
} Sighting;

typedef struct Survey
{
	Sighting *sightings;
	int		  count;
	bool	  reached_the_end;
	Position  first_due;
	Duration  took;
} Survey;

static inline TimestampTz
backlog_first_due(const BacklogCursor *cursor)
{
	return cursor->scheduled.spans.count == 0 ? CLOCK_NEVER : cursor->scheduled.spans.at[0].from.place;
}

/* Is there no need to read any row? */
static inline bool
backlog_is_empty(const BacklogCursor *cursor, TimestampTz now)
{
	return !cursor->found && !cursor->incomplete && !cursor->survey_due && backlog_first_due(cursor) > now;
}

/* For src/shared.  The board that a cursor begins with may be NULL. */
extern void backlog_begin(Board *board, BacklogCursor *cursor, TimestampTz now);
extern void backlog_report(Board *board, BacklogCursor *cursor, TimestampTz now);

/* These take the lock. */
extern void backlog_choose_again(BoardId board_id, BacklogCursor *cursor, TimestampTz now);
extern void backlog_pass_over(BoardId board_id, BacklogCursor *cursor, TimestampTz now);
extern void backlog_learn_survey(BoardId board_id, BacklogCursor *cursor, const Survey *survey,
								 TimestampTz now);
extern bool backlog_knows(BoardId board_id, int32 project_key);
extern void backlog_begin_promoting(BoardId board_id, BacklogCursor *cursor, TimestampTz now);
extern void backlog_end_promoting(BoardId board_id, BacklogCursor *cursor, TimestampTz now);

#endif
