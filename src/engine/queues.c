/*
 * queues.c
 *     Queues come, change and go.
 */
#include "postgres.h"

#include "engine/queues.h"
#include "store/copy.h"
#include "store/lease.h"
#include "store/store.h"

#define CHANGED(field) (change->set.field ? change->set.field : change->reset_##field ? 0 : queue->field)

static Queue *
queues_require(Queue *queue, const char *name)
{
	if (queue == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("queue \"%s\" does not exist", name),
						errhint("An admin can create it with fairsched.create_queue().")));
	return queue;
}

Queue *
queues_fetch(const char *name)
{
	return queues_require(queue_find(name), name);
}

/* A queue that cannot be dropped before this transaction ends. */
Queue *
queues_fetch_to_add(const char *name)
{
	Queue *queue = queues_fetch(name);
	int32  guarded = QUEUE_DEFAULT_KEY;

	while (queue->queue_key != guarded)
	{
		guarded = queue->queue_key;
		queue_guard(queue, AccessShareLock);
		queue = queues_fetch(name);
	}
	return queue;
}

void
queues_create(Queue *queue)
{
	if (!queue_insert(queue))
		ereport(ERROR,
				(errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("queue \"%s\" already exists", queue->queue),
				 errhint("Use fairsched.alter_queue() to change it.")));
}

static void
queues_save(Queue *queue)
{
	queue_update(queue);
	backlog_note_settings(queue->queue_key);
}

void
queues_alter(const QueueChange *change)
{
	Queue *queue = queues_require(queue_lock(change->set.queue), change->set.queue);

	queue->lease_duration = CHANGED(lease_duration);
	queue->max_attempts = CHANGED(max_attempts);
	queue->quorum = CHANGED(quorum);
	queue->spot_check = CHANGED(spot_check);
	queue->requires = CHANGED(requires);
	queues_save(queue);
}

void
queues_set_paused(const char *name, bool paused)
{
	Queue *queue = queues_require(queue_lock(name), name);

	queue->paused = paused;
	queues_save(queue);
}

/* One snapshot for all three tables, since jobs move between them. */
static bool
queues_has_jobs(const Queue *queue)
{
	bool found;

	store_see_latest();
	found = copy_exists(COPY_READY, queue->queue_key) || copy_exists(COPY_SCHEDULED, queue->queue_key) ||
			lease_exists(queue->queue);
	store_refresh();
	return found;
}

void
queues_drop(const char *name)
{
	Queue *queue = queues_require(queue_lock(name), name);

	if (queue->queue_key == QUEUE_DEFAULT_KEY)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("queue \"%s\" cannot be dropped", name)));

	queue_guard(queue, AccessExclusiveLock);
	if (queues_has_jobs(queue))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("queue \"%s\" still has unfinished jobs", name),
						errhint("Let them finish, or cancel them.")));

	queue_delete(queue);
	board_free(board_find(queue->queue_key));
}
