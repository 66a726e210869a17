/*
 * keylock.c
 *     Locks on a number, for what no row's lock can guard.
 *
 * They are advisory locks of the transaction, in a space that SQL cannot name.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/inval.h"

#include "store/keylock.h"

/* Monitoring passes pg_locks to pg_describe_object(), which accepts a sub-id in no other class than pg_class. */
static LOCKTAG
keylock_tag(KeyLock kind, uint32 key)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, RelationRelationId, key, kind);
	return tag;
}

/* Afterwards the caches show what earlier holders changed. */
void
keylock_acquire(KeyLock kind, uint32 key, LOCKMODE mode)
{
	LOCKTAG tag = keylock_tag(kind, key);

	(void) LockAcquire(&tag, mode, false, false);
	AcceptInvalidationMessages();
}

/*
 * For a kind of which one transaction may want more than the lock table holds.
 * Past max_locks_per_transaction of them it takes the lock on all instead, with
 * which those who take single keys conflict through a weaker mode.
 */
void
keylock_acquire_one_of_many(KeyLock kind, KeyLock all, uint32 key, bool alone)
{
	static TransactionId counted_in;
	static int			 keys_held;
	LOCKTAG				 tag = keylock_tag(kind, key);

	if (counted_in != GetTopTransactionId())
	{
		counted_in = GetTopTransactionId();
		keys_held = 0;
	}

	if (keys_held >= max_locks_per_xact)
	{
		keylock_acquire(all, 0, alone ? ExclusiveLock : ShareLock);
		return;
	}

	keylock_acquire(all, 0, alone ? RowExclusiveLock : RowShareLock);
	if (LockAcquire(&tag, alone ? ExclusiveLock : ShareLock, false, false) == LOCKACQUIRE_OK)
		keys_held++;
}

bool
keylock_try(KeyLock kind, uint32 key, LOCKMODE mode)
{
	LOCKTAG tag = keylock_tag(kind, key);

	return LockAcquire(&tag, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

/* Exclusively, and until the process exits. */
bool
keylock_try_for_session(KeyLock kind)
{
	LOCKTAG tag = keylock_tag(kind, 0);

	return LockAcquire(&tag, ExclusiveLock, true, true) != LOCKACQUIRE_NOT_AVAIL;
}

/* Could the lock be had at once?  It is not kept. */
bool
keylock_is_free(KeyLock kind, uint32 key, LOCKMODE mode)
{
	LOCKTAG tag = keylock_tag(kind, key);

	return keylock_try(kind, key, mode) && LockRelease(&tag, mode, false);
}
