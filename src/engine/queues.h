/*
 * queues.h
 *     Queues come, change and go.
 */
#ifndef FAIRSCHED_QUEUES_H
#define FAIRSCHED_QUEUES_H

#include "shared/ids.h"
#include "store/queue.h"

/* An option that is NULL in `set`, and not reset, stays as it is. */
typedef struct QueueChange
{
	QueueRow set;
	bool	 reset[OPTIONS];
} QueueChange;

extern Queue		*queues_fetch(const char *name);
extern Queue		*queues_fetch_to_add(const char *name);
extern const Policy *queues_policy(const char *name);
extern BoardId		 queues_board(const Queue *queue);
extern bool			 queues_create(QueueRow *queue, bool if_not_exists);
extern void			 queues_alter(const QueueChange *change);
extern void			 queues_set_paused(const char *name, bool paused);
extern void			 queues_drop(const char *name);

#endif
