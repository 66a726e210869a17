/*
 * queue.c
 *     The table "queues".
 *
 * Every call needs a queue's settings and few change them, so each backend
 * caches them.  Writers invalidate the relation, which makes the cache as
 * transactional as the system catalogs.
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "store/catalog.h"
#include "store/queue.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/table.h"

typedef struct CachedQueue
{
	char  name[LIMIT_NAME_BYTES + 1];
	Queue queue;
} CachedQueue;

static const Column columns[] = {
	COLUMN(Queue, queue, TEXT),		   COLUMN(Queue, queue_key, INT4),
	COLUMN(Queue, paused, BOOL),	   COLUMN(Queue, lease_duration, DURATION),
	COLUMN(Queue, max_attempts, INT4), COLUMN(Queue, quorum, INT4),
	COLUMN(Queue, spot_check, FLOAT8), COLUMN(Queue, requires, JSONB),
};

static Table	queues = TABLE("queues", Queue, columns, "queues_pkey");
static Sequence queue_keys = {"queue_keys"};

static const Queue default_queue = {.queue = QUEUE_DEFAULT_NAME, .queue_key = QUEUE_DEFAULT_KEY};

static MemoryContext cache_context;
static HTAB			*cache;
static uint64		 cache_as_of; /* the table's count of invalidations */

static void
queue_reset_cache(void)
{
	HASHCTL options = {.keysize = LIMIT_NAME_BYTES + 1, .entrysize = sizeof(CachedQueue)};

	if (cache_context == NULL)
		cache_context = AllocSetContextCreate(CacheMemoryContext, "fairsched queues", ALLOCSET_SMALL_SIZES);
	cache = NULL;
	MemoryContextReset(cache_context);
	options.hcxt = cache_context;
	cache = hash_create("fairsched queues", 16, &options, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	cache_as_of = queues.invalidations;
}

static Queue
queue_copy(const Queue *queue, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Queue		  copy = *queue;

	copy.queue = pstrdup(queue->queue);
	if (queue->requires)
		copy.requires = PointerGetDatum(PG_DETOAST_DATUM_COPY(queue->requires));
	MemoryContextSwitchTo(caller);
	return copy;
}

static bool
queue_is_default(const char *name)
{
	return strcmp(name, QUEUE_DEFAULT_NAME) == 0;
}

static bool
queue_read(const char *name, Queue *queue)
{
	ScanKeyData key = scan_key_text(1, name);

	return scan_first(&queues, 0, &key, 1, queue);
}

/* The cache outlives this transaction, so it must not be filled from an old snapshot. */
static CachedQueue *
queue_load(const char *name)
{
	Queue		 queue = default_queue;
	CachedQueue *cached = NULL;

	table_use(&queues);
	store_see_latest();
	if (queue_read(name, &queue) || queue_is_default(name))
	{
		queue = queue_copy(&queue, cache_context);
		cached = hash_search(cache, name, HASH_ENTER, NULL);
		cached->queue = queue;
	}
	store_refresh();
	return cached;
}

/* A copy of the queue's settings, or NULL. */
Queue *
queue_find(const char *name)
{
	CachedQueue *cached;
	Queue		*queue;

	if (cache == NULL || cache_as_of != queues.invalidations)
		queue_reset_cache();
	cached = hash_search(cache, name, HASH_FIND, NULL);
	if (cached == NULL && (cached = queue_load(name)) == NULL)
		return NULL;

	queue = palloc(sizeof(Queue));
	*queue = queue_copy(&cached->queue, CurrentMemoryContext);
	return queue;
}

List *
queue_list(void)
{
	List *rows = scan_list(&queues, 0, NULL, 0, PG_INT32_MAX);

	return queue_read(QUEUE_DEFAULT_NAME, NULL) ? rows : lappend(rows, queue_find(QUEUE_DEFAULT_NAME));
}

/* The queue's row, locked for a change, or NULL. */
Queue *
queue_lock(const char *name)
{
	Queue *queue = palloc(sizeof(Queue));

	if (queue_is_default(name))
		row_insert_if_new(&queues, &default_queue);
	return queue_read(name, queue) && row_lock(&queues, queue, LockWaitBlock) ? queue : NULL;
}

/*
 * Those who add jobs share this lock, and drop_queue takes it alone.  Sharing
 * the row's lock instead would write a multixact for every submission.
 */
void
queue_guard(const Queue *queue, LOCKMODE mode)
{
	LockDatabaseObject(catalog_relation(queues.name), (Oid) queue->queue_key, 0, mode);
}

/* Returns false if the name is taken. */
bool
queue_insert(Queue *queue)
{
	if (queue_is_default(queue->queue))
		return false;
	queue->queue_key = (int32) catalog_next_value(&queue_keys);
	return row_insert_if_new(&queues, queue);
}

void
queue_update(Queue *queue)
{
	row_update(&queues, queue);
	CacheInvalidateRelcache(queues.relation);
}

void
queue_delete(const Queue *queue)
{
	row_delete(&queues, queue, LockWaitBlock);
	CacheInvalidateRelcache(queues.relation);
}
