/*
 * troubles.h
 *     The table "node_troubles".
 *
 * A node's rows are written under its lock, and its own row is then updated too.
 */
#ifndef FAIRSCHED_TROUBLES_H
#define FAIRSCHED_TROUBLES_H

#include "policy/trouble.h"
#include "store/node.h"

typedef struct TroubleRow
{
	ItemPointerData tid; /* invalid until it is stored */
	int32			node_key;
	const char	   *queue;
	int32			project_key;
	const char	   *node_id;
	Trouble			trouble;
} TroubleRow;

extern TroubleRow troubles_read(const NodeRow *node, const char *queue, int32 project_key);
extern List		 *troubles_of_node(int32 node_key);
extern List		 *troubles_of_project(const char *queue, int32 project_key, TimestampTz from, TimestampTz to,
									  int limit);
extern void		  troubles_save(const TroubleRow *row);
extern void		  troubles_delete(const TroubleRow *row);

static inline bool
troubles_is_stored(const TroubleRow *row)
{
	return ItemPointerIsValid(&row->tid);
}

#endif
