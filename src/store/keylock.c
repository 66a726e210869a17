/*
 * keylock.c
 *     Locks on a number, for what no row's lock can guard.
 *
 * They are advisory locks of the transaction, in a space that SQL cannot name.
 */
#include "postgres.h"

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

bool
keylock_try(KeyLock kind, uint32 key, LOCKMODE mode)
{
	LOCKTAG tag = keylock_tag(kind, key);

	return LockAcquire(&tag, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

void
keylock_release(KeyLock kind, uint32 key, LOCKMODE mode)
{
	LOCKTAG tag = keylock_tag(kind, key);

	LockRelease(&tag, mode, false);
}
