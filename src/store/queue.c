/*
 * queue.c
 *     The table "queues".
 *
 * Every call needs a queue's settings and few change them, so each backend caches them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "bounds.h"
#include "store/cache.h"
#include "store/catalog.h"
#include "store/keylock.h"
#include "store/queue.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/table.h"

typedef struct CachedQueue
{
	char	 name[LIMIT_NAME_BYTES + 1];
	QueueRow row;
} CachedQueue;

#define OPTION_COLUMN(name, kind) \
	{#name, offsetof(QueueRow, options[OPTION_##name]), NULL, COLUMN_DATUM, OPTION_##kind##_TYPE},
#define RULE_COLUMN(name, kind, min, max) OPTION_COLUMN(name, kind)

static const Column columns[] = {COLUMN(QueueRow, queue, TEXT), COLUMN(QueueRow, queue_key, INT4),
								 COLUMN(QueueRow, paused, BOOL), QUEUE_OPTIONS(RULE_COLUMN, OPTION_COLUMN)};

static Table	queues = TABLE("queues", QueueRow, columns, "queues_pkey");
static Sequence queue_keys = {"queue_keys"};
static Cache	cache = {&queues, HASH_STRINGS, LIMIT_NAME_BYTES + 1, sizeof(CachedQueue)};

/* A row with no option set, and the key of the default queue. */
QueueRow
queue_new_row(const char *name)
{
	QueueRow row = {.queue = name, .queue_key = QUEUE_DEFAULT_KEY};

	for (int i = 0; i < OPTIONS; i++)
		row.options[i].isnull = true;
	return row;
}

/* For one of variable length.  0 if it is not set. */
static Datum
queue_copy_option(const QueueRow *row, OptionId option)
{
	return row->options[option].isnull ? (Datum) 0 : datumCopy(row->options[option].value, false, -1);
}

/* The result shares no memory with the row. */
static Queue *
queue_resolve(const QueueRow *row)
{
	Queue *queue = palloc(sizeof(Queue));

	*queue = (Queue){pstrdup(row->queue),
					 row->queue_key,
					 row->paused,
					 options_policy(row->options),
					 queue_copy_option(row, OPTION_requires),
					 queue_copy_option(row, OPTION_condition)};
	return queue;
}

static bool
queue_is_default(const char *name)
{
	return strcmp(name, QUEUE_DEFAULT_NAME) == 0;
}

static bool
queue_read(const char *name, QueueRow *row)
{
	ScanKeyData key = scan_key_text(1, name);

	return scan_first(&queues, 0, &key, 1, row);
}

static CachedQueue *
queue_remember(QueueRow row)
{
	MemoryContext caller = MemoryContextSwitchTo(cache.context);
	const Column *column = &columns[lengthof(columns) - OPTIONS];
	CachedQueue	 *cached;

	for (int i = 0; i < OPTIONS; i++)
	{
		Oid type = column[i].sql_type;

		if (!row.options[i].isnull)
			row.options[i].value = datumCopy(row.options[i].value, get_typbyval(type), get_typlen(type));
	}
	cached = cache_enter(&cache, row.queue);
	cached->row = row;
	cached->row.queue = cached->name;
	MemoryContextSwitchTo(caller);
	return cached;
}

static CachedQueue *
queue_load(const char *name)
{
	List *rows = cache_read(&cache, 0, scan_key_text(1, name), 1);

	if (rows != NIL)
		return queue_remember(*(QueueRow *) linitial(rows));
	return queue_is_default(name) ? queue_remember(queue_new_row(name)) : NULL;
}

/* NULL if there is no such queue. */
Queue *
queue_find(const char *name)
{
	CachedQueue *cached;

	/* A serializable transaction needs a predicate lock on what it relies on. */
	if (IsolationIsSerializable())
		queue_read(name, NULL);

	cached = cache_find(&cache, name);
	if (cached == NULL && (cached = queue_load(name)) == NULL)
		return NULL;
	return queue_resolve(&cached->row);
}

/* Moves whenever this backend hears that a queue may have changed. */
uint64
queue_changes(void)
{
	return queues.invalidations;
}

/* Of Queue, in the order of names but for the default. */
List *
queue_list(void)
{
	List	 *list = scan_list(&queues, 0, NULL, 0, PG_INT32_MAX);
	ListCell *cell;

	foreach(cell, list)
		lfirst(cell) = queue_resolve(lfirst(cell));
	return queue_read(QUEUE_DEFAULT_NAME, NULL) ? list : lappend(list, queue_find(QUEUE_DEFAULT_NAME));
}

/* The queue's row, locked for a change, or NULL. */
QueueRow *
queue_lock(const char *name)
{
	QueueRow *row = palloc(sizeof(QueueRow));

	*row = queue_new_row(name);
	if (queue_is_default(name))
		row_insert_if_new(&queues, row);
	return queue_read(name, row) && row_lock(&queues, row, LockWaitBlock) ? row : NULL;
}

/*
 * Those who add jobs share this lock, and drop_queue takes it alone.  Sharing
 * the row's lock instead would write a multixact for every submission.
 */
void
queue_guard(int32 queue_key, LOCKMODE mode)
{
	keylock_acquire(KEYLOCK_QUEUE, (uint32) queue_key, mode);
}

/* Returns false if the name is taken. */
bool
queue_insert(QueueRow *row)
{
	if (queue_find(row->queue) != NULL)
		return false;
	row->queue_key = (int32) catalog_next_value(&queue_keys);
	return row_insert_if_new(&queues, row);
}

void
queue_update(QueueRow *row)
{
	row_update(&queues, row);
	CacheInvalidateRelcache(queues.relation);
}

void
queue_delete(const QueueRow *row)
{
	row_delete(&queues, row, LockWaitBlock);
	CacheInvalidateRelcache(queues.relation);
}
