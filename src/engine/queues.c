/*
 * queues.c
 *     Queues come, change and go.
 */
#include "postgres.h"

#include "utils/inval.h"

#include "engine/queues.h"
#include "settings.h"
#include "shared/board.h"
#include "shared/notice.h"
#include "store/copy.h"
#include "store/deferred.h"
#include "store/dependant.h"
#include "store/lease.h"
#include "store/store.h"

static void
queues_report_unknown(const char *name)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("queue \"%s\" does not exist", name),
					errhint("An admin can create it with fairsched.create_queue().")));
}

Queue *
queues_fetch(const char *name)
{
	Queue *queue = queue_find(name);

	if (queue == NULL)
		queues_report_unknown(name);
	return queue;
}

/* A queue that has been dropped, or that a restore has yet to bring, has the server's. */
const Policy *
queues_policy(const char *name)
{
	const Queue *queue = queue_find(name);

	return queue == NULL ? settings_policy() : &queue->policy;
}

/*
 * The queue's board, made if need be; 0 if there is no room.  Whoever drops a
 * queue frees its board after telling other backends.  So either that frees a
 * new board too, or its maker has been told by the time that it looks.
 */
BoardId
queues_board(const Queue *queue)
{
	BoardId		 board = board_find(queue->queue_key);
	const Queue *current;

	if (board != 0 || (board = board_open(queue->queue_key, queue->queue, &queue->policy)) == 0)
		return board;

	AcceptInvalidationMessages();
	current = queue_find(queue->queue);
	if (current != NULL && current->queue_key == queue->queue_key)
		return board;
	board_free(board);
	return 0;
}

static QueueRow *
queues_lock(const char *name)
{
	QueueRow *row = queue_lock(name);

	if (row == NULL)
		queues_report_unknown(name);
	return row;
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
		queue_guard(guarded, AccessShareLock);
		queue = queues_fetch(name);
	}
	return queue;
}

/* Returns false if the queue exists, and that is no error. */
bool
queues_create(QueueRow *queue, bool if_not_exists)
{
	if (queue_insert(queue))
	{
		notice_post(queue->queue_key, NOTICE_CREATED);
		return true;
	}
	if (!if_not_exists)
		ereport(ERROR,
				(errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("queue \"%s\" already exists", queue->queue),
				 errhint("Use fairsched.alter_queue() to change it.")));
	return false;
}

static void
queues_save(QueueRow *queue)
{
	queue_update(queue);
	notice_post(queue->queue_key, NOTICE_ALTERED);
}

void
queues_alter(const QueueChange *change)
{
	QueueRow *queue = queues_lock(change->set.queue);

	for (int i = 0; i < OPTIONS; i++)
	{
		if (change->reset[i] || !change->set.options[i].isnull)
			queue->options[i] = change->set.options[i];
	}
	queues_save(queue);
}

void
queues_set_paused(const char *name, bool paused)
{
	QueueRow *queue = queues_lock(name);

	queue->paused = paused;
	queues_save(queue);
}

/* One snapshot for all the tables, since jobs move between them. */
static bool
queues_has_jobs(const QueueRow *queue)
{
	uint32 rewrites;
	bool   found;

	do
	{
		rewrites = store_rewrites_met();
		store_see_latest();
		found = copy_exists(COPY_READY, queue->queue_key) || copy_exists(COPY_SCHEDULED, queue->queue_key) ||
				lease_exists(queue->queue) || deferred_has_ending_in(queue->queue) ||
				dependant_is_blocked_in_queue(queue->queue_key);
	} while (rewrites != store_rewrites_met());
	store_refresh();
	return found;
}

void
queues_drop(const char *name)
{
	QueueRow *queue = queues_lock(name);

	if (queue->queue_key == QUEUE_DEFAULT_KEY)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("queue \"%s\" cannot be dropped", name)));

	queue_guard(queue->queue_key, AccessExclusiveLock);
	if (queues_has_jobs(queue))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("queue \"%s\" still has unfinished jobs", name),
						errhint("Let them finish, or cancel them.")));

	queue_delete(queue);
	notice_post(queue->queue_key, NOTICE_DROPPED);
}
