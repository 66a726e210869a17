/*
 * awaited.h
 *     The streams that jobs have waited for.
 *
 * A row is inserted and deleted under its stream's lock, and changed under its own.
 */
#ifndef FAIRSCHED_AWAITED_H
#define FAIRSCHED_AWAITED_H

#include "nodes/lockoptions.h"
#include "storage/itemptr.h"

#include "store/scan.h"
#include "store/walk.h"

typedef enum AwaitedState
{
	AWAITED_WAITING,
	AWAITED_MET,
	AWAITED_BROKEN
} AwaitedState;

typedef struct AwaitedStream
{
	ItemPointerData tid;
	int64			awaited_id;
	int64			completed_before;
	int64			search_from; /* -1 once the search is over */
	int64			culprit;	 /* -1 unless a job that is still there has broken it */
	const char	   *stream;
	AwaitedState	state;
	const char	   *cause;
} AwaitedStream;

extern void	   awaited_insert(AwaitedStream *awaited);
extern bool	   awaited_find(const char *stream, AwaitedStream *awaited);
extern bool	   awaited_find_by_id(int64 awaited_id, AwaitedStream *awaited);
extern RowFate awaited_peek(int64 awaited_id, AwaitedStream *awaited);
extern bool	   awaited_lock(AwaitedStream *awaited, LockWaitPolicy wait);
extern void	   awaited_update(AwaitedStream *awaited);
extern void	   awaited_delete(const AwaitedStream *awaited);
extern List	  *awaited_walk_waiting(Walk *walk);

#endif
