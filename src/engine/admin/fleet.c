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

#include "engine/admin/fleet.h"
#include "engine/nodes.h"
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
static void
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
	NodeRow node = {.node_id = node_id,
					.account = node_id,
					.capacity = Min(DEFAULT_CAPACITY, settings.max_declared_capacity),
					.max_in_flight = Min(DEFAULT_SLOTS, settings.max_declared_slots),
					.reputation = REPUTATION_START,
					.registered_at = GetCurrentTimestamp(),
					.owner = GetUserId(),
					.healthy = true,
					.approved = !settings.require_approval,
					.labels = DirectFunctionCall1(jsonb_in, CStringGetDatum("{}"))};

	fleet_declare(&node, declaration);
	return node_insert(&node);
}

void
fleet_register(const char *node_id, Declaration declaration)
{
	NodeRow	 existing;
	NodeRow *node;

	fleet_cap(node_id, &declaration);
	if (!node_find(node_id, &existing) && fleet_add(node_id, &declaration))
		return;

	node = fleet_lock(node_id);
	fleet_declare(node, &declaration);
	node->draining = false;
	fleet_save(node);
	roster_hear(node_id, node->node_key, node->tid, 0, GetCurrentTimestamp());
}

void
fleet_override(const char *node_id, const Override *override)
{
	NodeRow			  *node = fleet_lock(node_id);
	const Declaration *set = &override->set;

	OVERRIDE(node->capacity, node->declared_capacity, set->capacity, override->reset_capacity);
	OVERRIDE(node->max_in_flight, node->declared_slots, set->max_in_flight, override->reset_max_in_flight);
	OVERRIDE(node->labels, node->declared_labels, set->labels, override->reset_labels);
	OVERRIDE(node->account, node->declared_account, set->account, override->reset_account);
	if (override->set_reputation)
		node->reputation = override->reputation;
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
fleet_revoke(const NodeRow *node)
{
	Settlement settlement = {0};
	List	  *leases = lease_list_of_node(node->node_key);
	ListCell  *cell;

	foreach(cell, leases)
		settle_add(&settlement, lfirst(cell), OUTCOME_RELEASED, (Datum) 0, "revoked by an admin");
	settle_lock(&settlement, SETTLE_FOR_OTHERS);
	settle_run(&settlement);
}

void
fleet_disable(const char *node_id, const char *reason, bool revoke_leases)
{
	NodeRow *node = fleet_lock(node_id);

	node->disabled = true;
	node->disabled_reason = reason;
	fleet_save(node);
	if (revoke_leases)
		fleet_revoke(node);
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
	fleet_save(node);
}

void
fleet_remove(const char *node_id)
{
	NodeRow *node = fleet_lock(node_id);

	fleet_revoke(node);
	node = nodes_fetch(node_id);
	usage_insert_all(usage_close_tally(NIL, node));
	node_delete(node);
	roster_forget(node_id, node->node_key);
	waiter_note_node(node->node_key);
}
