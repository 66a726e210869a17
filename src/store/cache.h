/*
 * cache.h
 *     What a backend remembers of a table that is often read and seldom changed.  Private to the store.
 */
#ifndef FAIRSCHED_CACHE_H
#define FAIRSCHED_CACHE_H

#include "access/skey.h"
#include "utils/hsearch.h"

#include "store/table.h"

/* Initialise the first four fields.  An entry begins with its key. */
typedef struct Cache
{
	Table *table;
	int	   key_kind; /* HASH_STRINGS or HASH_BLOBS */
	Size   key_size;
	Size   entry_size;

	MemoryContext context; /* for what the entries point to */
	HTAB		 *entries;
	void		 *last_found; /* most calls want the same again */
	uint64		  as_of;	  /* the table's count of invalidations */
} Cache;

extern void *cache_find(Cache *cache, const void *key);
extern List *cache_read(Cache *cache, int index, ScanKeyData key, int limit);
extern void *cache_enter(Cache *cache, const void *key);

#endif
