/*
 * queue.h
 *     The table "queues".
 */
#ifndef FAIRSCHED_QUEUE_H
#define FAIRSCHED_QUEUE_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"
#include "storage/lockdefs.h"

#include "clock.h"
#include "options.h"

#define QUEUE_DEFAULT_NAME "default"
#define QUEUE_DEFAULT_KEY  0

typedef struct QueueRow
{
	ItemPointerData tid;
	const char	   *queue;
	int32			queue_key;
	bool			paused;
	NullableDatum	options[OPTIONS];
} QueueRow;

/* A queue as one call works with it. */
typedef struct Queue
{
	const char *queue;
	int32		queue_key;
	bool		paused;
	Policy		policy;
	Datum		requires;  /* 0 if it is not set */
	Datum		condition; /* likewise */
} Queue;

extern Queue *queue_find(const char *name);
extern List	 *queue_list(void);
extern uint64 queue_changes(void);
extern void	  queue_guard(int32 queue_key, LOCKMODE mode);

extern QueueRow	 queue_new_row(const char *name);
extern QueueRow *queue_lock(const char *name);
extern bool		 queue_insert(QueueRow *row);
extern void		 queue_update(QueueRow *row);
extern void		 queue_delete(const QueueRow *row);

#endif
