/*
 * node.h
 *     The table "nodes".
 *
 * A node's row lock guards its slots and all its open leases.
 */
#ifndef FAIRSCHED_NODE_H
#define FAIRSCHED_NODE_H

#include "nodes/lockoptions.h"
#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "clock.h"
#include "store/tally.h"

typedef struct NodeRow
{
	ItemPointerData tid;
	const char	   *node_id;
	const char	   *account;
	double			capacity;
	int32			max_in_flight;
	int32			in_flight;
	double			reputation;
	double			recent_jobs_count;
	double			recent_load;
	TimestampTz		last_assigned_at;
	double			last_cost;
	double			cool_cost;
	TimestampTz		cool_until;
	TimestampTz		registered_at;
	int32			node_key;
	Oid				owner;
	int32			strikes;
	int32			quarantines;
	TimestampTz		last_expiry_at;
	TimestampTz		quarantined_until;
	bool			on_probation;
	bool			healthy;
	bool			draining;
	bool			approved;
	bool			disabled;
	const char	   *disabled_reason;
	Datum			labels;
	double			declared_capacity;
	int32			declared_slots;
	Datum			declared_labels;
	const char	   *declared_account;
	Tally			tally; /* see usage.c */

	/* The latest over its troubles; see engine/settling/record.c. */
	TimestampTz troubled_until;
	TimestampTz kept_until;

	/* Copied from the account's row, which a lease does not read. */
	double account_max_weight; /* 0 stands for the setting max_account_weight */
	bool   account_disabled;
} NodeRow;

extern bool	 node_find(const char *node_id, NodeRow *node);
extern bool	 node_look_up(const char *node_id, bool to_renew, NodeRow *node);
extern bool	 node_find_by_key(int32 node_key, ItemPointerData guess, NodeRow *node);
extern bool	 node_is_free(NodeRow *node);
extern List *node_list_from(int32 node_key, int limit);
extern List *node_list_of_account(const char *account, int limit);
extern int	 node_count_in_account(const char *account, int limit);
extern bool	 node_insert(NodeRow *node);
extern bool	 node_lock(NodeRow *node, LockWaitPolicy wait);
extern bool	 node_is_locked(const NodeRow *node);
extern void	 node_update(NodeRow *node);
extern void	 node_delete(const NodeRow *node);
extern int	 node_count_accounts(int limit);

#endif
