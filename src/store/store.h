/*
 * store.h
 *     The scope of one call: its open tables, its snapshot and its changes.
 */
#ifndef FAIRSCHED_STORE_H
#define FAIRSCHED_STORE_H

#include "utils/snapshot.h"

#include "store/change.h"

typedef enum StoreAccess
{
	STORE_READ,
	STORE_WRITE,
	STORE_SWEEP,	 /* writes, and runs users' code as the table's owner */
	STORE_UNATTENDED /* the same, in a transaction that has no caller to leave deferred triggers to */
} StoreAccess;

/* All that a call needs to go on after others have been made inside it. */
typedef struct StoreCall
{
	StoreAccess access;
	ChangeLog	changes;
} StoreCall;

extern void		   store_begin(StoreAccess access);
extern void		   store_end(void);
extern bool		   store_may_wait(void);
extern void		   store_release(void);
extern StoreCall   store_suspend(void);
extern void		   store_resume(StoreCall suspended);
extern void		   store_fire_deferred(void);
extern StoreAccess store_access(void);
extern bool		   store_is_sweeping(void);
extern ChangeLog  *store_changes(void);
extern Snapshot	   store_snapshot(void);
extern uint32	   store_rewrites_met(void);
extern void		   store_refresh(void);
extern void		   store_see_latest(void);
extern Snapshot	   store_begin_glance(void);
extern void		   store_end_glance(Snapshot before);
extern void		   store_note_row_lock(void);
extern bool		   store_is_fresh(void);
extern bool		   store_attempt(bool (*attempt)(void *), void *argument);

#endif
