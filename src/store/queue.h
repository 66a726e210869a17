/*
 * queue.h
 *     The table "queues".  A setting that is zero has its default.
 */
#ifndef FAIRSCHED_QUEUE_H
#define FAIRSCHED_QUEUE_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"
#include "storage/lockdefs.h"

#include "clock.h"

#define QUEUE_DEFAULT_NAME "default"
#define QUEUE_DEFAULT_KEY  0

typedef struct Queue
{
	ItemPointerData tid;
	const char	   *queue;
	int32			queue_key;
	bool			paused;
	Duration		lease_duration;
	int32			max_attempts;
	int32			quorum;
	double			spot_check;
	Datum			requires;
} Queue;

extern Queue *queue_find(const char *name);
extern List	 *queue_list(void);
extern Queue *queue_lock(const char *name);
extern void	  queue_guard(const Queue *queue, LOCKMODE mode);
extern bool	  queue_insert(Queue *queue);
extern void	  queue_update(Queue *queue);
extern void	  queue_delete(const Queue *queue);

#endif
