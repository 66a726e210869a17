/*
 * keylock.h
 *     Locks on a number, for what no row's lock can guard.
 */
#ifndef FAIRSCHED_KEYLOCK_H
#define FAIRSCHED_KEYLOCK_H

#include "storage/lockdefs.h"

/* pg_locks shows it as objsubid, which is 1 or 2 for an advisory lock that is taken from SQL. */
typedef enum KeyLock
{
	KEYLOCK_QUEUE = 26001,
	KEYLOCK_ACCOUNT,
	KEYLOCK_ALL_ACCOUNTS,
	KEYLOCK_USAGE,
	KEYLOCK_FAILING,
	KEYLOCK_PROJECT,
	KEYLOCK_ALL_PROJECTS,
	KEYLOCK_PROJECT_COUNT,
	KEYLOCK_PROJECT_LIMIT,
	KEYLOCK_RELAY
} KeyLock;

extern void keylock_acquire(KeyLock kind, uint32 key, LOCKMODE mode);
extern void keylock_acquire_one_of_many(KeyLock kind, KeyLock all, uint32 key, bool alone);
extern bool keylock_try(KeyLock kind, uint32 key, LOCKMODE mode);
extern bool keylock_try_for_session(KeyLock kind);
extern bool keylock_is_free(KeyLock kind, uint32 key, LOCKMODE mode);

#endif
