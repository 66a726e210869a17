/*
 * admission.c
 *     Lets a node into an account.
 *
 * A limit must hold at any isolation level, so it is checked against all that
 * has committed, and not against the caller's snapshot.
 */
#include "postgres.h"

#include "engine/admin/admission.h"
#include "settings.h"
#include "store/store.h"

/* Nodes that join take turns at the account's row, or two could both see the last place. */
static void
admission_check_room(const char *node_id, const char *name, int32 max_nodes)
{
	NodeRow node;

	account_lock(name);
	store_see_latest();

	/* Another call for the same node may have had its turn first. */
	if (node_find(node_id, &node) && strcmp(node.account, name) == 0)
		return;
	if (node_count_in_account(name, max_nodes) == max_nodes)
		ereport(
			ERROR,
			(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			 errmsg_plural("account \"%s\" may not have more than %d node",
						   "account \"%s\" may not have more than %d nodes", max_nodes, name, max_nodes),
			 errhint("Unregister one, or have an admin raise max_nodes with fairsched.alter_account().")));
}

/* Raises an error if the account is full.  Otherwise it has room, and stays as it is, until the commit. */
Account
admission_request(const char *node_id, const char *name)
{
	Account account;
	int32	max_nodes;

	account_guard(name, false);
	store_see_latest();
	account = account_read(name);
	max_nodes = account.max_nodes != 0 ? account.max_nodes : settings.max_account_nodes;
	if (max_nodes != 0)
		admission_check_room(node_id, name, max_nodes);
	store_refresh();
	return account;
}

/* A lease reads no table but "nodes" to learn what its node may have. */
void
admission_apply(NodeRow *node, const Account *account)
{
	node->account_max_weight = account->max_weight;
	node->account_disabled = account->disabled;
}

void
admission_check_leaving(const char *node_id, const char *name)
{
	store_see_latest();
	if (account_read(name).disabled)
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("node \"%s\" cannot leave account \"%s\", which is disabled", node_id, name),
				 errhint("An admin can enable the account, or move the node with fairsched.alter_node().")));
	store_refresh();
}
