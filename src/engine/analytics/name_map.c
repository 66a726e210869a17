/*
 * name_map.c
 *     Values of one size, found by name.
 *
 * dynahash would give every name the room of the longest.  Here a value follows
 * its name, so that a lookup in a large table misses the cache twice and not
 * three times.  Nothing is ever removed, so both are cut from large blocks,
 * where palloc would round each up to a power of two.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"

#include "compat.h"
#include "engine/analytics/name_map.h"
#include "prefetch.h"

#define MAX_BLOCK_SIZE ((Size) 1024 * 1024)

typedef struct Listing
{
	const text *name; /* its value lies just after it */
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
	char		  *spare; /* what is left of the latest block */
	Size		   spare_size;
	const text	  *latest; /* name that was added */
};

/* It lives in the current memory context. */
NameMap *
name_map_create(Size value_size)
{
	NameMap *map = palloc(sizeof(NameMap));

	*map = (NameMap){listings_create(CurrentMemoryContext, 4, NULL), MAXALIGN(value_size)};
	return map;
}

static inline void *
name_map_value(const text *kept_name)
{
	return (char *) kept_name + MAXALIGN(VARSIZE_ANY(kept_name));
}

/* NULL if the name is not there. */
void *
name_map_find(const NameMap *map, const text *name)
{
	const Listing *listing;

	if (map->listings->members == 0)
		return NULL;

	/* Most maps of queues have just one, and are asked about every row. */
	if (map->listings->members == 1)
		return name_map_same_name(map->latest, name) ? name_map_value(map->latest) : NULL;
	listing = listings_lookup(map->listings, name);
	return listing == NULL ? NULL : name_map_value(listing->name);
}

/* Starts to load the name that is likely to have this hash, and its value.  No table is ever full. */
static inline void
name_map_prefetch_name(const NameMap *map, const text *name, uint32 hash)
{
	const listings_hash *listings = map->listings;
	uint32				 at = hash & listings->sizemask;

	while (listings->data[at].status == listings_SH_IN_USE && listings->data[at].hash != hash)
		at = (at + 1) & listings->sizemask;
	if (listings->data[at].status == listings_SH_IN_USE)
		prefetch(listings->data[at].name, VARSIZE_ANY(name) + map->value_size);
}

/* As name_map_find for each, but several times quicker in a large map, since their cache misses overlap. */
void
name_map_find_all(const NameMap *map, const text *const *names, int count, void **values)
{
	uint32 hashes[NAME_MAP_BATCH];

	Assert(count <= NAME_MAP_BATCH);
	for (int i = 0; i < count; i++)
	{
		hashes[i] = name_map_hash_name(names[i]);
		prefetch(&map->listings->data[hashes[i] & map->listings->sizemask], 2 * sizeof(Listing));
	}
	for (int i = 0; i < count; i++)
		name_map_prefetch_name(map, names[i], hashes[i]);
	for (int i = 0; i < count; i++)
	{
		const Listing *listing = listings_lookup_hash(map->listings, names[i], hashes[i]);

		values[i] = listing == NULL ? NULL : name_map_value(listing->name);
	}
}

/* Returns room for the value of a new name.  kept_name may be NULL. */
void *
name_map_add(NameMap *map, const text *name, const text **kept_name)
{
	Size		size = MAXALIGN(VARSIZE_ANY(name)) + map->value_size;
	const text *kept;
	bool		found;

	if (map->spare_size < size)
	{
		map->spare_size = size + Min(size * map->listings->members, MAX_BLOCK_SIZE);
		map->spare = MemoryContextAlloc(map->listings->ctx, map->spare_size);
	}
	kept = memcpy(map->spare, name, VARSIZE_ANY(name));
	map->latest = kept;
	map->spare += size;
	map->spare_size -= size;

	listings_insert(map->listings, kept, &found);
	Assert(!found);
	if (kept_name != NULL)
		*kept_name = kept;
	return name_map_value(kept);
}
