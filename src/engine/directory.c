/*
 * directory.c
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
#include "engine/directory.h"

typedef struct Listing
{
	const text *name; /* its value lies just before it */
	uint32		hash;
	char		status;
} Listing;

static inline bool
directory_same_name(const text *a, const text *b)
{
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
		   memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

static inline uint32
directory_hash_name(const text *name)
{
	return hash_bytes((const unsigned char *) VARDATA_ANY(name), (int) VARSIZE_ANY_EXHDR(name));
}

#define SH_PREFIX				listings
#define SH_ELEMENT_TYPE			Listing
#define SH_KEY_TYPE				const text *
#define SH_KEY					name
#define SH_HASH_KEY(table, key) directory_hash_name(key)
#define SH_EQUAL(table, a, b)	directory_same_name(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, listing) ((listing)->hash)
#define SH_SCOPE					static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Directory
{
	listings_hash *listings;
	Size		   value_size;
};

/* It lives in the current memory context. */
Directory *
directory_create(Size value_size)
{
	Directory *directory = palloc(sizeof(Directory));

	*directory = (Directory){listings_create(CurrentMemoryContext, 4, NULL), MAXALIGN(value_size)};
	return directory;
}

/* NULL if the name is not there. */
void *
directory_find(const Directory *directory, const text *name)
{
	const Listing *listing = listings_lookup(directory->listings, name);

	return listing == NULL ? NULL : (char *) listing->name - directory->value_size;
}

/* Returns room for the value of a new name.  kept_name may be NULL. */
void *
directory_add(Directory *directory, const text *name, const text **kept_name)
{
	char *value = MemoryContextAlloc(directory->listings->ctx, directory->value_size + VARSIZE_ANY(name));
	const text *kept = memcpy(value + directory->value_size, name, VARSIZE_ANY(name));
	bool		found;

	listings_insert(directory->listings, kept, &found);
	Assert(!found);
	if (kept_name != NULL)
		*kept_name = kept;
	return value;
}
