/*
 * former.c
 *     The table "former_nodes".
 */
#include "postgres.h"

#include "store/former.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/table.h"

#define AWAITING_HEIR 1

static const Column columns[] = {
	COLUMN(FormerNode, node_id, TEXT),
	COLUMN(FormerNode, account, TEXT),
	COLUMN(FormerNode, owner, ROLE),
	COLUMN(FormerNode, awaits_heir, BOOL),
	COLUMN(FormerNode, reputation, FLOAT8),
	COLUMN(FormerNode, strikes, INT4),
	COLUMN(FormerNode, quarantines, INT4),
	COLUMN(FormerNode, quarantined_until, TIMESTAMP),
	COLUMN(FormerNode, on_probation, BOOL),
	COLUMN(FormerNode, disabled, BOOL),
	COLUMN(FormerNode, disabled_reason, TEXT),
	COLUMN(FormerNode, account_is_pinned, BOOL),
	COLUMN_OR_NULL(FormerNode, capacity, FLOAT8),
	COLUMN_OR_NULL(FormerNode, max_in_flight, INT4),
	COLUMN(FormerNode, labels, JSONB),
};

static Table former_nodes =
	TABLE("former_nodes", FormerNode, columns, "former_nodes_pkey", "former_nodes_awaiting_heir");

bool
former_find(const char *node_id, FormerNode *former)
{
	ScanKeyData key = scan_key_text(1, node_id);

	return scan_first(&former_nodes, 0, &key, 1, former);
}

List *
former_list_awaiting_heir(const char *account, int limit)
{
	ScanKeyData key = scan_key_text(1, account);

	return scan_list(&former_nodes, AWAITING_HEIR, &key, 1, limit);
}

void
former_insert(FormerNode *former)
{
	row_insert(&former_nodes, former);
}

/* Does not wait, since whoever has the row locked is settling it too. */
void
former_note_heir(FormerNode *former)
{
	if (!row_lock(&former_nodes, former, LockWaitSkip))
		return;
	former->awaits_heir = false;
	row_update(&former_nodes, former);
}

/* Returns false if there is no such row. */
bool
former_forget(const char *node_id)
{
	FormerNode former;

	return former_find(node_id, &former) && row_lock(&former_nodes, &former, LockWaitBlock) &&
		   row_delete(&former_nodes, &former, LockWaitBlock);
}
