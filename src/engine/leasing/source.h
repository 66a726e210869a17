/*
 * source.h
 *     Which job: a queue's ready jobs in their order, as one node may have them.
 */
#ifndef FAIRSCHED_SOURCE_H
#define FAIRSCHED_SOURCE_H

#include "engine/leasing/bar.h"
#include "shared/backlog.h"
#include "shared/bookmark.h"
#include "store/copy.h"

/* A ready copy that the node may have, with its job. */
typedef struct Offer
{
	Copy copy;
	Job	 job;
} Offer;

/* Up to this many jobs are always counted.  Beyond it, the queue's running count is used if it settles the matter. */
#define SOURCE_COUNT_EXACTLY 64

/* How far the source has come in passing jobs that the node may not have. */
typedef enum Passing
{
	PASSING_FRONT,
	PASSING_AGAIN, /* some of those behind its account's bookmark */
	PASSING_NEW
} Passing;

/* Must stay in place while it is open. */
typedef struct JobSource
{
	/* What it has found out. */
	TimestampTz	  next_due;	  /* when a scheduled job becomes ready */
	int			  due;		  /* in a dry run, the jobs that a real one would have made ready */
	int64		  passed;	  /* copies that the node may not have */
	Bar			  bar;		  /* to the first of them that is more than BAR_HOLDS_A_COPY, if any */
	int64		  barred_job; /* likewise */
	BacklogLesson lesson;

	/* Private. */
	Taker		 taker;
	BacklogHint *hint;
	bool		 dry_run;
	ReadyScan	 scan;
	bool		 exhausted;
	int64		 seen;		  /* rows, even those that others are taking */
	int			 first_ahead; /* in the ring below */
	int			 count_ahead;
	Offer		*offer; /* for the first, once it has been vetted */
	int			 taken;
	int64		 count; /* of the jobs that were ready for anyone, as in the hint */
	bool		 counted_all;

	Passing	 passing;
	int		 passes_left; /* in this stage */
	int64	 last_passed; /* job */
	bool	 jumped;
	Bookmark bookmark;

	Copy ahead[SOURCE_COUNT_EXACTLY]; /* a ring of the copies that are read but not yet taken or passed */
} JobSource;

extern void	  source_open(JobSource *source, Taker taker, BacklogHint *hint, int wanted, bool dry_run);
extern Offer *source_next(JobSource *source);
extern int64  source_count(JobSource *source, int64 needed);
extern bool	  source_take(JobSource *source);
extern void	  source_close(JobSource *source);

#endif
