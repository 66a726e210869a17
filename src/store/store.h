/*
 * store.h
 *     The scope of one call: its open tables and its snapshot.
 */
#ifndef FAIRSCHED_STORE_H
#define FAIRSCHED_STORE_H

#include "storage/lockdefs.h"
#include "utils/snapshot.h"

typedef enum StoreAccess
{
	STORE_READ,
	STORE_WRITE
} StoreAccess;

extern void		store_begin(StoreAccess access);
extern void		store_release(void);
extern LOCKMODE store_lock_mode(void);
extern Snapshot store_snapshot(void);
extern void		store_refresh(void);
extern void		store_see_latest(void);
extern bool		store_attempt(bool (*attempt)(void *), void *argument);

#endif
