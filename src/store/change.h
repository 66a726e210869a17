/*
 * change.h
 *     The rows that a call has changed, for its AFTER triggers.  Private to the store.
 */
#ifndef FAIRSCHED_CHANGE_H
#define FAIRSCHED_CHANGE_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"
#include "utils/relcache.h"

/* All zeros is an empty log. */
typedef struct ChangeLog
{
	struct Change *changes;
	int			   capacity;
	int			   count;
	int			   fired; /* the triggers of this many have run */
} ChangeLog;

extern void change_record(ChangeLog *log, Relation relation, ItemPointer old_tid, ItemPointer new_tid,
						  const List *rechecks);
extern void change_fire_triggers(ChangeLog *log, bool as_owner, bool restricted);

#endif
