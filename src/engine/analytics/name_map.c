/*
 * name_map.c
 *     Values of one size, found by name.
 *
 * dynahash would give every name the room of the longest.  Here a value and its
 * name are one allocation, so that a lookup in a large table misses the cache
 * twice and not three times.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"

#include "compat.h"
#include "engine/analytics/name_map.h"

typedef struct Listing
{
	const text *name; /* its value lies just before it */
	uint32		hash;
	char		status;
} Listing;

static inline bool
name_map_same_name(const text *a, const text *b)
{
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
		   memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

static inline uint32
name_map_hash_name(const text *name)
{
	return hash_bytes((const unsigned char *) VARDATA_ANY(name), (int) VARSIZE_ANY_EXHDR(name));
}

#define SH_PREFIX				listings
#define SH_ELEMENT_TYPE			Listing
#define SH_KEY_TYPE				const text *
#define SH_KEY					name
#define SH_HASH_KEY(table, key) name_map_hash_name(key)
#define SH_EQUAL(table, a, b)	name_map_same_name(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, listing) ((listing)->hash)
#define SH_SCOPE					static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct NameMap
{
	listings_hash *listings;
	Size		   value_size;
};

/* It lives in the current memory context. */
NameMap *
name_map_create(Size value_size)
{
	NameMap *map = palloc(sizeof(NameMap));

	*map = (NameMap){listings_create(CurrentMemoryContext, 4, NULL), MAXALIGN(value_size)};
	return map;
}

/* NULL if the name is not there. */
void *
name_map_find(const NameMap *map, const text *name)
{
	const Listing *listing = listings_lookup(map->listings, name);

	return listing == NULL ? NULL : (char *) listing->name - map->value_size;
}

/* Returns room for the value of a new name.  kept_name may be NULL. */
void *
name_map_add(NameMap *map, const text *name, const text **kept_name)
{
	char	   *value = MemoryContextAlloc(map->listings->ctx, map->value_size + VARSIZE_ANY(name));
	const text *kept = memcpy(value + map->value_size, name, VARSIZE_ANY(name));
	bool		found;

	listings_insert(map->listings, kept, &found);
	Assert(!found);
	if (kept_name != NULL)
		*kept_name = kept;
	return value;
}
