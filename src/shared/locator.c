/*
 * locator.c
 *     Where the newest versions of lately updated rows are.
 *
 * An index leads to every version of a row that cannot be pruned yet, under an
 * old snapshot or in the transaction that made them.  Finding the row that way
 * before each of n updates takes n squared steps.
 *
 * Whether or not the last writer has committed, a reader should see one of
 * three versions, which an entry has in this order:
 *
 *     the newest;
 *     the one before, if the last update was rolled back to a savepoint;
 *     the one that the last writer began with, if it has aborted or is still open.
 *
 * The reader checks the row that it is led to, so there is no lock, and keys may
 * collide.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"

#include "shared/layout.h"
#include "shared/locator.h"

/* The words of an entry.  The last has the key in its high half, and the writer's transaction in the low. */
enum
{
	WORD_NEWEST,
	WORD_PREVIOUS,
	WORD_COMMITTED,
	WORD_TAG,
	ENTRY_WORDS
};

/* A key may have any entry of its set, so that a few busy rows do not evict each other. */
#define SET_ENTRIES 4
#define SET_WORDS	(SET_ENTRIES * ENTRY_WORDS)

static TransactionId
locator_writer(pg_atomic_uint64 *entry)
{
	return (TransactionId) pg_atomic_read_u64(&entry[WORD_TAG]);
}

static bool
locator_has_key(pg_atomic_uint64 *entry, uint32 key)
{
	return pg_atomic_read_u64(&entry[WORD_TAG]) >> 32 == key;
}

/* The key's entry, or else the one in its set that was written longest ago. */
static pg_atomic_uint64 *
locator_entry(uint32 key)
{
	pg_atomic_uint64 *set = &shared.locations[key % (LOCATOR_SLOTS / SET_WORDS) * SET_WORDS];
	pg_atomic_uint64 *oldest = set;

	for (pg_atomic_uint64 *entry = set; entry < &set[SET_WORDS]; entry += ENTRY_WORDS)
	{
		if (locator_has_key(entry, key))
			return entry;
		if (TransactionIdPrecedes(locator_writer(entry), locator_writer(oldest)))
			oldest = entry;
	}
	return oldest;
}

static void
locator_write(pg_atomic_uint64 *word, ItemPointer row)
{
	pg_atomic_write_u64(word,
						(uint64) ItemPointerGetBlockNumber(row) << 16 | ItemPointerGetOffsetNumber(row));
}

/* Notes an update, whose row lock keeps other writers of the same row away. */
void
locator_remember(uint32 key, ItemPointerData old_row, ItemPointerData new_row)
{
	pg_atomic_uint64 *entry = locator_entry(key);
	uint64			  tag = (uint64) key << 32 | GetTopTransactionId();

	if (pg_atomic_read_u64(&entry[WORD_TAG]) != tag)
	{
		locator_write(&entry[WORD_COMMITTED], &old_row);
		pg_atomic_write_u64(&entry[WORD_TAG], tag);
	}
	locator_write(&entry[WORD_PREVIOUS], &old_row);
	locator_write(&entry[WORD_NEWEST], &new_row);
}

/* Returns false if it has no guesses at the row's address. */
bool
locator_recall(uint32 key, ItemPointerData guesses[LOCATOR_GUESSES])
{
	pg_atomic_uint64 *entry = locator_entry(key);

	if (!locator_has_key(entry, key))
		return false;
	for (int i = 0; i < LOCATOR_GUESSES; i++)
	{
		uint64 word = pg_atomic_read_u64(&entry[i]);

		ItemPointerSet(&guesses[i], (BlockNumber) (word >> 16), (OffsetNumber) word);
	}
	return true;
}
