/*
 * reader.h
 *     One project's ready jobs in their order, as one node may have them.  For the job source's own use.
 */
#ifndef FAIRSCHED_READER_H
#define FAIRSCHED_READER_H

#include "engine/leasing/bar.h"
#include "shared/backlog.h"
#include "shared/bookmark.h"
#include "store/copy.h"

/* A ready copy that the node may have, with its job. */
typedef struct Offer
{
	Copy  copy;
	Job	  job;
	int64 slot; /* for its lease, once it has been taken; see slots.c */
} Offer;

/* Up to this many jobs are always counted.  Beyond it, the queue's running count is used if it settles the matter. */
#define READER_COUNT_EXACTLY 64

/* How far the reader has come in passing jobs that the node may not have. */
typedef enum Passing
{
	PASSING_FRONT,
	PASSING_AGAIN, /* some of those behind its account's bookmark */
	PASSING_NEW
} Passing;

/* Must stay in place while it is open. */
typedef struct Reader
{
	/* What it has found out. */
	int64 passed;	  /* copies that the node may not have */
	int64 barred_job; /* the first of them whose bar is more than BAR_HOLDS_A_COPY, if any */
	Bar	  bar;		  /* likewise */
	int32 project_key;

	/* Private. */
	BacklogLesson	   lesson;
	Taker			   taker;
	const BacklogHint *hint;
	uint32			   version; /* of the hint that it was opened with */
	bool			   resumed;
	bool			   exhausted;
	ReadyScan		   scan;
	AddressRun		   jobs;
	int64			   seen;		/* rows, even those that others are taking */
	int				   first_ahead; /* in the ring below */
	int				   count_ahead;
	Offer			  *offer; /* for the first, once it has been vetted */
	int64			   count; /* of the jobs that were ready for anyone, as in the hint */
	bool			   counted_all;
	int				   wanted;
	int				   taken;

	Passing	 passing;
	int		 passes_left; /* in this stage */
	int		 expired;	  /* jobs that were passed for that reason */
	bool	 jumped;
	int64	 last_passed; /* job */
	Bookmark bookmark;

	Copy ahead[READER_COUNT_EXACTLY]; /* a ring of the copies that are read but not yet taken or passed */
} Reader;

extern void			 reader_open(Reader *reader, Taker taker, const BacklogHint *hint, int wanted);
extern void			 reader_check_count(Reader *reader);
extern bool			 reader_has_any(Reader *reader);
extern Offer		*reader_next(Reader *reader);
extern int64		 reader_count(Reader *reader, int64 needed);
extern bool			 reader_take(Reader *reader, TimestampTz now);
extern BacklogLesson reader_lesson(const Reader *reader);
extern bool			 reader_resume(Reader *reader, const BacklogHint *hint);
extern void			 reader_close(Reader *reader);

#endif
