/*
 * source.h
 *     Which job: a queue's ready jobs, project by project, as one node may have them.
 */
#ifndef FAIRSCHED_SOURCE_H
#define FAIRSCHED_SOURCE_H

#include "engine/leasing/gate.h"
#include "engine/leasing/reader.h"

/* Where the next project to try comes from. */
typedef enum SourceStage
{
	SOURCE_ONE_UNSEATED, /* the one whose turn it is, if the board does not know it */
	SOURCE_BY_STANDING,
	SOURCE_BY_TURNS,
	SOURCE_EXHAUSTED
} SourceStage;

/* Must stay in place while it is open. */
typedef struct JobSource
{
	/* What it has found out. */
	TimestampTz next_due;	/* when a scheduled job becomes ready */
	int			due;		/* when explaining, the jobs that a real request would have made ready */
	bool		barred;		/* there are ready jobs that other nodes may have */
	Bar			bar;		/* to the first of them that is more than BAR_HOLDS_A_COPY, if any */
	int64		barred_job; /* likewise */
	Gate		gate;		/* the first that was not open */

	/* Private. */
	Taker		   taker;
	BacklogCursor *cursor;
	int			   wanted;
	SourceStage	   stage;
	bool		   admitted; /* by the project's gate, for the next job */
	bool		   check_count;
	const Project *project;
	BacklogHint	   unseated; /* stands in for the board's hint */
	int32		   first_turn;
	int32		   next_turn;
	bool		   wrapped;
	int			   turns_left;
	Reader		  *reader;	/* of the present project, or NULL */
	List		  *waiting; /* readers of projects that have been granted a job, and may be next again */
} JobSource;

extern void	  source_open(JobSource *source, Taker taker, BacklogCursor *cursor, int wanted);
extern Offer *source_next(JobSource *source);
extern int64  source_count(JobSource *source, int64 needed);
extern bool	  source_take(JobSource *source, TimestampTz now);
extern void	  source_close(JobSource *source);

#endif
