/*
 * stream.h
 *     The table "streams".
 *
 * A stream's row lock is held from numbering a job until the commit, which is
 * why the numbers have no gaps.  It comes first in the lock order.
 */
#ifndef FAIRSCHED_STREAM_H
#define FAIRSCHED_STREAM_H

#include "storage/itemptr.h"

#include "store/job.h"
#include "store/walk.h"

typedef struct Stream
{
	ItemPointerData tid;
	const char	   *stream;
	Oid				owner;
	int64			first_index;
	int64			next_index;
	bool			closed;
	int64			trimmed[JOB_CANCELLED + 1]; /* by JobEnd */

	/* See engine/submitting/closing.c. */
	int64 checked_index;
	int64 awaited_job;
	bool  finished;
} Stream;

extern bool	 stream_find(const char *name, Stream *stream);
extern List *stream_walk_unfinished(Walk *walk);
extern void	 stream_insert_if_new(const char *name, Oid owner);
extern bool	 stream_lock(Stream *stream);
extern bool	 stream_try_lock(Stream *stream);
extern bool	 stream_is_locked(const Stream *stream);
extern void	 stream_update(Stream *stream);
extern void	 stream_delete(const Stream *stream);

#endif
