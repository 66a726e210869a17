/*
 * cache.c
 *     What a backend remembers of a table that is often read and seldom changed.
 *
 * Writers invalidate the relation, which empties its caches in every backend and
 * makes them as transactional as the system catalogs.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "store/cache.h"
#include "store/scan.h"
#include "store/store.h"

static void
cache_reset(Cache *cache)
{
	HASHCTL options = {.keysize = cache->key_size, .entrysize = cache->entry_size};

	if (cache->context == NULL)
		cache->context = AllocSetContextCreate(CacheMemoryContext, "fairsched cache", ALLOCSET_SMALL_SIZES);
	cache->entries = NULL;
	cache->last_found = NULL;
	MemoryContextReset(cache->context);
	options.hcxt = cache->context;
	cache->entries =
		hash_create(cache->table->name, 16, &options, HASH_ELEM | HASH_CONTEXT | cache->key_kind);
	cache->as_of = cache->table->invalidations;
}

/* An entry begins with its key. */
static bool
cache_has_key(const Cache *cache, const void *entry, const void *key)
{
	return (cache->key_kind == HASH_STRINGS ? strcmp(entry, key) : memcmp(entry, key, cache->key_size)) == 0;
}

/* The entry, which lasts until the next search, or NULL. */
void *
cache_find(Cache *cache, const void *key)
{
	if (cache->entries == NULL || cache->as_of != cache->table->invalidations)
		cache_reset(cache);
	if (cache->last_found == NULL || !cache_has_key(cache, cache->last_found, key))
		cache->last_found = hash_search(cache->entries, key, HASH_FIND, NULL);
	return cache->last_found;
}

/* The rows for an entry.  It outlives this transaction, so they must not come from an old snapshot. */
List *
cache_read(Cache *cache, int index, ScanKeyData key, int limit)
{
	List *rows;

	table_use(cache->table);
	store_see_latest();
	rows = scan_list(cache->table, index, &key, 1, limit);
	store_refresh();
	return rows;
}

/* After cache_find() has failed.  The caller fills in the entry, without a step that may raise an error. */
void *
cache_enter(Cache *cache, const void *key)
{
	return hash_search(cache->entries, key, HASH_ENTER, NULL);
}
