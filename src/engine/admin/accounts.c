/*
 * accounts.c
 *     Limits and disables accounts.
 */
#include "postgres.h"

#include "access/xact.h"

#include "engine/admin/accounts.h"
#include "engine/admin/admission.h"
#include "engine/admin/fleet.h"
#include "store/store.h"

static Account
accounts_lock(const char *name)
{
	account_guard(name, true);
	return account_lock(name);
}

/* Locks the account's nodes in the order of their keys, and returns them.  No other can join meanwhile. */
static List *
accounts_lock_nodes(const char *name)
{
	List	 *nodes = node_list_of_account(name, PG_INT32_MAX);
	ListCell *cell;

	foreach(cell, nodes)
	{
		NodeRow *node = lfirst(cell);

		if (!node_lock(node, LockWaitBlock) || strcmp(node->account, name) != 0)
			nodes = foreach_delete_current(nodes, cell);
	}

	if (IsolationUsesXactSnapshot())
	{
		store_see_latest();
		if (node_count_in_account(name, PG_INT32_MAX) != list_length(nodes))
			ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
							errmsg("could not serialize access due to a new node in account \"%s\"", name),
							errhint("Retry the transaction, or call fairsched in READ COMMITTED.")));
	}
	store_refresh();
	return nodes;
}

/* Returns the nodes, locked. */
static List *
accounts_tell_nodes(const Account *account)
{
	List	 *nodes = accounts_lock_nodes(account->account);
	ListCell *cell;

	foreach(cell, nodes)
	{
		admission_apply(lfirst(cell), account);
		fleet_save(lfirst(cell));
	}
	return nodes;
}

void
accounts_alter(const char *name, const AccountLimits *limits)
{
	Account account = accounts_lock(name);
	double	old_weight = account.max_weight;

	if (limits->max_nodes != 0 || limits->reset_max_nodes)
		account.max_nodes = limits->max_nodes;
	if (limits->max_weight != 0 || limits->reset_max_weight)
		account.max_weight = limits->max_weight;
	account_save(&account);
	if (account.max_weight != old_weight)
		accounts_tell_nodes(&account);
}

void
accounts_disable(const char *name, const char *reason, bool revoke_leases)
{
	Account account = accounts_lock(name);
	List   *nodes;

	account.disabled = true;
	account.disabled_reason = reason;
	account_save(&account);
	nodes = accounts_tell_nodes(&account);
	if (revoke_leases)
		fleet_revoke(nodes);
}

/* Nodes that were disabled one by one stay so. */
void
accounts_enable(const char *name)
{
	Account account = accounts_lock(name);
	bool	was_disabled = account.disabled;

	account.disabled = false;
	account.disabled_reason = NULL;
	account_save(&account);
	if (was_disabled)
		accounts_tell_nodes(&account);
}
