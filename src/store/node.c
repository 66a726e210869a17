/*
 * node.c
 *     The table "nodes".
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "shared/roster.h"
#include "shared/seat.h"
#include "store/address.h"
#include "store/catalog.h"
#include "store/node.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/statement.h"
#include "store/table.h"

#define BY_KEY	   1
#define BY_ACCOUNT 2

static const Column columns[] = {
	COLUMN(NodeRow, node_id, TEXT),
	COLUMN(NodeRow, account, TEXT),
	COLUMN(NodeRow, capacity, FLOAT8),
	COLUMN(NodeRow, max_in_flight, INT4),
	COLUMN(NodeRow, in_flight, INT4),
	COLUMN(NodeRow, reputation, FLOAT8),
	COLUMN(NodeRow, recent_jobs_count, FLOAT8),
	COLUMN(NodeRow, recent_load, FLOAT8),
	COLUMN(NodeRow, last_assigned_at, TIMESTAMP),
	COLUMN(NodeRow, last_cost, FLOAT8),
	COLUMN(NodeRow, cool_cost, FLOAT8),
	COLUMN(NodeRow, cool_until, TIMESTAMP),
	COLUMN(NodeRow, registered_at, TIMESTAMP),
	COLUMN(NodeRow, node_key, INT4),
	COLUMN(NodeRow, owner, ROLE),
	COLUMN(NodeRow, strikes, INT4),
	COLUMN(NodeRow, quarantines, INT4),
	COLUMN(NodeRow, last_expiry_at, TIMESTAMP),
	COLUMN(NodeRow, quarantined_until, TIMESTAMP),
	COLUMN(NodeRow, on_probation, BOOL),
	COLUMN(NodeRow, healthy, BOOL),
	COLUMN(NodeRow, draining, BOOL),
	COLUMN(NodeRow, approved, BOOL),
	COLUMN(NodeRow, disabled, BOOL),
	COLUMN(NodeRow, disabled_reason, TEXT),
	COLUMN(NodeRow, labels, JSONB),
	COLUMN_OR_NULL(NodeRow, declared_capacity, FLOAT8),
	COLUMN_OR_NULL(NodeRow, declared_slots, INT4),
	COLUMN(NodeRow, declared_labels, JSONB),
	COLUMN(NodeRow, declared_account, TEXT),
	TALLY_COLUMNS(NodeRow, "tally_", true),
	COLUMN_OR_NULL(NodeRow, account_max_weight, FLOAT8),
	COLUMN(NodeRow, account_disabled, BOOL),
	COLUMN(NodeRow, troubled_until, TIMESTAMP),
	COLUMN(NodeRow, kept_until, TIMESTAMP),
};

static Table	nodes = TABLE("nodes", NodeRow, columns, "nodes_pkey", "nodes_node_key_key", "nodes_account");
static Sequence node_keys = {"node_keys"};

/*
 * The roster has an address for every node that asks for work, but only one, which may not
 * be committed yet.  to_renew is for a heartbeat, which needs the node's renewal next.
 */
bool
node_look_up(const char *node_id, bool to_renew, NodeRow *node)
{
	Whereabouts guess;

	/* In a large fleet each step waits for memory, so it is asked for a step ahead. */
	roster_prefetch(node_id);
	table_use(&nodes);
	guess = roster_recall(node_id, to_renew);
	address_prefetch(&nodes, &guess.row);
	seat_prefetch_neighbours(guess.seat);
	return (address_read(&nodes, &guess.row, node) && strcmp(node->node_id, node_id) == 0) ||
		   address_find(&nodes, node_id, node);
}

bool
node_find(const char *node_id, NodeRow *node)
{
	return node_look_up(node_id, false, node);
}

/* With a guess, perhaps invalid, at its address. */
bool
node_find_by_key(int32 node_key, ItemPointerData guess, NodeRow *node)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, node_key);

	return (address_read(&nodes, &guess, node) && node->node_key == node_key) ||
		   scan_first(&nodes, BY_KEY, &key, 1, node);
}

/* Is this the latest version of its row, and not locked? */
bool
node_is_free(NodeRow *node)
{
	NodeRow again;
	bool	is_free;

	return address_inspect(&nodes, &node->tid, &again, &is_free) && is_free;
}

/* In the order of keys, from this one on. */
List *
node_list_from(int32 node_key, int limit)
{
	ScanKeyData key = scan_key_int4(1, BTGreaterEqualStrategyNumber, node_key);

	return scan_list(&nodes, BY_KEY, &key, 1, limit);
}

/* In the order of keys. */
List *
node_list_of_account(const char *account, int limit)
{
	ScanKeyData key = scan_key_text(1, account);

	return scan_list(&nodes, BY_ACCOUNT, &key, 1, limit);
}

/* Counts no further than limit. */
int
node_count_in_account(const char *account, int limit)
{
	ScanKeyData key = scan_key_text(1, account);
	RowScan		scan;
	int			count = 0;

	scan_begin(&scan, &nodes, BY_ACCOUNT, &key, 1);
	while (count < limit && scan_next(&scan, NULL))
		count++;
	scan_end(&scan);
	return count;
}

/* Returns false if the name is taken. */
bool
node_insert(NodeRow *node)
{
	node->node_key = (int32) catalog_next_value(&node_keys);
	return row_insert_if_new(&nodes, node);
}

bool
node_lock(NodeRow *node, LockWaitPolicy wait)
{
	return row_lock(&nodes, node, wait);
}

/* By this transaction. */
bool
node_is_locked(const NodeRow *node)
{
	return row_is_locked(&nodes, node);
}

void
node_update(NodeRow *node)
{
	Assert(node_is_locked(node));
	tally_pack(&node->tally);
	address_update(&nodes, node);
	roster_remember_row(node->node_id, node->node_key, node->tid);
}

void
node_delete(const NodeRow *node)
{
	Assert(node_is_locked(node));
	row_delete(&nodes, node, LockWaitBlock);
}

/* The number of different accounts, or limit if there are more.  No scan may be open. */
int
node_count_accounts(int limit)
{
	static Statement count = {
		"SELECT count(*) FROM (SELECT DISTINCT account FROM fairsched.nodes LIMIT $1) a"};
	Argument argument = {Int64GetDatum(limit), INT8OID};

	return (int) statement_run_as(catalog_get()->owner, &count, &argument, 1);
}
