/*
 * streams.h
 *     Jobs whose results are read in the order of submission.
 */
#ifndef FAIRSCHED_STREAMS_H
#define FAIRSCHED_STREAMS_H

#include "store/job.h"
#include "store/stream.h"

/* Its arguments last only until it returns. */
typedef void (*ResultReader)(const Job *job, const JobResult *result, void *state);

/* result is NULL for an unfinished job.  Returns false to stop. */
typedef bool (*StreamVisitor)(Job *job, const JobResult *result, void *state);

typedef struct StreamRead
{
	const char	*stream;
	int64		 from_index;
	int32		 max_rows;
	ResultReader reader;
	void		*state;
} StreamRead;

extern Stream *streams_require(Stream *stream, const char *name);
extern Stream *streams_lock(const char *name);
extern Stream *streams_lock_or_create(const char *name);
extern int64   streams_take_index(Stream *stream);
extern void	   streams_walk(const Stream *stream, int64 from_index, int64 before_index, StreamVisitor visitor,
							void *state);
extern bool	   streams_read(const StreamRead *read);
extern void	   streams_close(const char *name);
extern int64   streams_cancel(const char *name);
extern int64   streams_retry(const char *name);
extern void	   streams_trim(const char *name, int64 before_index);
extern void	   streams_drop(const char *name);

#endif
