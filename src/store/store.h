/*
 * store.h
 *     The scope of one call: its open tables and its snapshot.
 */
#ifndef FAIRSCHED_STORE_H
#define FAIRSCHED_STORE_H

#include "utils/snapshot.h"

typedef enum StoreAccess
{
	STORE_READ,
	STORE_WRITE
} StoreAccess;

extern void		   store_begin(StoreAccess access);
extern void		   store_release(void);
extern StoreAccess store_access(void);
extern Snapshot	   store_snapshot(void);
extern void		   store_refresh(void);
extern void		   store_see_latest(void);
extern void		   store_note_row_lock(void);
extern bool		   store_is_fresh(void);
extern bool		   store_attempt(bool (*attempt)(void *), void *argument);

#endif
