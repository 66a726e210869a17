/*
 * former.h
 *     The table "former_nodes".
 */
#ifndef FAIRSCHED_FORMER_H
#define FAIRSCHED_FORMER_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "clock.h"

typedef struct FormerNode
{
	ItemPointerData tid;
	const char	   *node_id;
	const char	   *account;
	Oid				owner;
	bool			awaits_heir;
	double			reputation;
	int32			strikes;
	int32			quarantines;
	TimestampTz		quarantined_until;
	bool			on_probation;
	bool			disabled;
	const char	   *disabled_reason;

	/* An admin's overrides, or zero. */
	bool   account_is_pinned;
	double capacity;
	int32  max_in_flight;
	Datum  labels;
} FormerNode;

extern bool	 former_find(const char *node_id, FormerNode *former);
extern List *former_list_awaiting_heir(const char *account, int limit);
extern void	 former_insert(FormerNode *former);
extern void	 former_note_heir(FormerNode *former);
extern bool	 former_forget(const char *node_id);

#endif
