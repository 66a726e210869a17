/*
 * queues.h
 *     Queues come, change and go.
 */
#ifndef FAIRSCHED_QUEUES_H
#define FAIRSCHED_QUEUES_H

#include "store/queue.h"

/* Zero in `set` is "as it is", and a reset goes first. */
typedef struct QueueChange
{
	Queue set;
	bool  reset_lease_duration;
	bool  reset_max_attempts;
	bool  reset_quorum;
	bool  reset_spot_check;
	bool  reset_requires;
} QueueChange;

extern Queue *queues_fetch(const char *name);
extern Queue *queues_fetch_to_add(const char *name);
extern void	  queues_create(Queue *queue);
extern void	  queues_alter(const QueueChange *change);
extern void	  queues_set_paused(const char *name, bool paused);
extern void	  queues_drop(const char *name);

#endif
