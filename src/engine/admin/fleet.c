/*
 * fleet.c
 *     Nodes come, change and go.
 *
 * While an admin overrides one of a node's properties, what the node itself
 * declares is kept in the matching declared_ column, which is otherwise NULL.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "engine/admin/admission.h"
#include "engine/admin/fleet.h"
#include "engine/admin/legacy.h"
#include "engine/nodes.h"
#include "engine/rights.h"
#include "engine/settling/record.h"
#include "engine/settling/settle.h"
#include "policy/reputation.h"
#include "settings.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/store.h"
#include "store/usage.h"

#define DEFAULT_CAPACITY 1.0
#define DEFAULT_SLOTS	 4

/* clang-format off */
#define DECLARE(effective, declared, value) \
	do { \
		if (value) \
			*((declared) ? &(declared) : &(effective)) = (value); \
	} while (0)

#define OVERRIDE(effective, declared, value, reset) \
	do { \
		if ((value) && !(declared)) \
			(declared) = (effective); \
		if (value) \
			(effective) = (value); \
		if ((reset) && (declared)) \
			(effective) = (declared); \
		if (reset) \
			(declared) = 0; \
	} while (0)
/* clang-format on */

static NodeRow *
fleet_lock(const char *node_id)
{
	NodeRow *node = nodes_fetch(node_id);

	nodes_lock(node);
	return node;
}

/* The node's places were taken on other terms.  It takes new ones when it next asks. */
void
fleet_save(NodeRow *node)
{
	node_update(node);
	roster_step_out(node->node_id, node->node_key);
	waiter_note_node(node->node_key);
	store_refresh();
}

/* A volunteer who overstates a machine is still welcome. */
static void
fleet_cap(const char *node_id, Declaration *declaration)
{
	if (declaration->capacity > settings.max_declared_capacity)
	{
		declaration->capacity = settings.max_declared_capacity;
		ereport(NOTICE, (errmsg("capacity of node \"%s\" is limited to %g", node_id, declaration->capacity),
						 errhint("An admin can raise it with fairsched.alter_node().")));
	}
	if (declaration->max_in_flight > settings.max_declared_slots)
	{
		declaration->max_in_flight = settings.max_declared_slots;
		ereport(NOTICE,
				(errmsg("max_in_flight of node \"%s\" is limited to %d", node_id, declaration->max_in_flight),
				 errhint("An admin can raise it with fairsched.alter_node().")));
	}
}

static void
fleet_declare(NodeRow *node, const Declaration *declaration)
{
	DECLARE(node->capacity, node->declared_capacity, declaration->capacity);
	DECLARE(node->max_in_flight, node->declared_slots, declaration->max_in_flight);
	DECLARE(node->labels, node->declared_labels, declaration->labels);
	DECLARE(node->account, node->declared_account, declaration->account);
}

/* Returns false if the name is taken. */
static bool
fleet_add(const char *node_id, const Declaration *declaration)
{
	NodeRow		node = {.node_id = node_id,
						.account = node_id,
						.capacity = Min(DEFAULT_CAPACITY, settings.max_declared_capacity),
						.max_in_flight = Min(DEFAULT_SLOTS, settings.max_declared_slots),
						.reputation = REPUTATION_START,
						.registered_at = GetCurrentTimestamp(),
						.owner = GetUserId(),
						.healthy = true,
						.approved = !settings.require_approval,
						.labels = DirectFunctionCall1(jsonb_in, CStringGetDatum("{}"))};
	FormerNode *former = legacy_of_name(node_id);
	FormerNode *predecessor;
	Account		account;

	if (former != NULL)
		legacy_restore(&node, former);
	fleet_declare(&node, declaration);
	if (former != NULL && strcmp(node.account, former->account) != 0)
		admission_check_leaving(node_id, former->account);

	account = admission_request(node_id, node.account);
	admission_apply(&node, &account);
	predecessor = legacy_inherit(&node, former != NULL);
	if (!node_insert(&node))
		return false;
	legacy_settle(node_id, former != NULL, predecessor);
	return true;
}

/*
 * Finds a place in the account that a node is about to move to, if any.  That
 * comes before the node's lock, in the order in which an admin takes the two.
 */
static void
fleet_prepare_move(const NodeRow *node, const char *account)
{
	if (account != NULL && strcmp(account, node->account) != 0)
		admission_request(node->node_id, account);
}

/* Asks again, since the node may have changed while it was not locked. */
static void
fleet_finish_move(NodeRow *node, const char *old_account)
{
	if (strcmp(node->account, old_account) != 0)
	{
		Account account = admission_request(node->node_id, node->account);

		admission_apply(node, &account);
	}
}

/* Returns false if the node has gone meanwhile. */
static bool
fleet_declare_again(NodeRow *node, const Declaration *declaration)
{
	const char *old_account;

	rights_require(node->owner, "node", node->node_id);
	if (node->declared_account == NULL && !node->account_disabled)
		fleet_prepare_move(node, declaration->account);
	if (!node_lock(node, LockWaitBlock))
		return false;
	store_refresh();

	old_account = node->account;
	fleet_declare(node, declaration);
	if (strcmp(node->account, old_account) != 0)
		admission_check_leaving(node->node_id, old_account);
	fleet_finish_move(node, old_account);
	node->draining = false;
	fleet_save(node);
	roster_hear(node->node_id, node->node_key, node->tid, 0, GetCurrentTimestamp());
	return true;
}

void
fleet_register(const char *node_id, Declaration declaration)
{
	NodeRow node;

	fleet_cap(node_id, &declaration);
	if (node_find(node_id, &node) && fleet_declare_again(&node, &declaration))
		return;
	if (fleet_add(node_id, &declaration))
		return;

	/* Another call has added it meanwhile. */
	fleet_declare_again(fleet_lock(node_id), &declaration);
}

/* An admin may move a node out of a disabled account, but not into a full one. */
void
fleet_override(const char *node_id, const Override *override)
{
	NodeRow			  *node = nodes_fetch(node_id);
	const Declaration *set = &override->set;
	const char		  *old_account;

	fleet_prepare_move(node, override->reset_account ? node->declared_account : set->account);
	nodes_lock(node);
	old_account = node->account;

	OVERRIDE(node->capacity, node->declared_capacity, set->capacity, override->reset_capacity);
	OVERRIDE(node->max_in_flight, node->declared_slots, set->max_in_flight, override->reset_max_in_flight);
	OVERRIDE(node->labels, node->declared_labels, set->labels, override->reset_labels);
	OVERRIDE(node->account, node->declared_account, set->account, override->reset_account);
	if (override->set_reputation)
	{
		node->reputation = override->reputation;
		record_forget_losses(node);
	}
	fleet_finish_move(node, old_account);
	fleet_save(node);
}

void
fleet_drain(const char *node_id)
{
	NodeRow *node = fleet_lock(node_id);

	node->draining = true;
	fleet_save(node);
}

/* The jobs are not at fault, so this is a release. */
static void
fleet_release(const List *nodes, const char *why)
{
	Settlement settlement = {0};
	ListCell  *cell;
	ListCell  *lease;

	foreach(cell, nodes)
	{
		const NodeRow *node = lfirst(cell);

		foreach(lease, lease_list_of_node(node->node_key, node->in_flight))
			settle_add(&settlement, lfirst(lease), OUTCOME_RELEASED, (Datum) 0, why);
	}
	settle_lock(&settlement, SETTLE_FOR_OTHERS);
	settle_run(&settlement);
}

void
fleet_revoke(const List *nodes)
{
	fleet_release(nodes, "revoked by an admin");
}

void
fleet_disable(const char *node_id, const char *reason, bool revoke_leases)
{
	NodeRow *node = fleet_lock(node_id);

	node->disabled = true;
	node->disabled_reason = reason;
	fleet_save(node);
	if (revoke_leases)
		fleet_revoke(list_make1(node));
}

void
fleet_enable(const char *node_id)
{
	NodeRow *node = fleet_lock(node_id);

	node->disabled = false;
	node->disabled_reason = NULL;
	node->approved = true;
	node->strikes = 0;
	node->quarantines = 0;
	node->quarantined_until = 0;
	node->on_probation = false;
	record_forget(node);
	fleet_save(node);
}

/* Deletes a locked node that holds no lease, and returns it as it last was. */
static NodeRow *
fleet_delete(const char *node_id)
{
	NodeRow *node = nodes_fetch(node_id);

	usage_insert_all(usage_close_tally(NIL, node));
	record_generalise(node);
	record_forget(node);
	node_delete(node);
	roster_forget(node_id, node->node_key);
	waiter_note_node(node->node_key);
	return node;
}

/* This is also how an admin clears the record of a node that has unregistered. */
void
fleet_remove(const char *node_id)
{
	if (former_forget(node_id))
		return;
	fleet_revoke(list_make1(fleet_lock(node_id)));
	fleet_delete(node_id);
}

void
fleet_unregister(const char *node_id)
{
	fleet_release(list_make1(fleet_lock(node_id)), "its node unregistered");
	legacy_leave(fleet_delete(node_id));
}
