/*
 * legacy.c
 *     What a new node inherits from its name and its account.
 *
 * Unregistering must gain a node nothing.  What was held against it comes back
 * with its name, and also passes to one new name in its account: to one only,
 * or a single broken machine would disable all that its owner adds later.
 */
#include "postgres.h"

#include "engine/admin/legacy.h"
#include "engine/rights.h"
#include "policy/reputation.h"
#include "store/store.h"

/* An account's mean is taken over this many nodes, or filling a large account would be quadratic. */
#define SAMPLE_NODES 100

static bool
legacy_has_overrides(const FormerNode *former)
{
	return former->account_is_pinned || former->capacity != 0 || former->max_in_flight != 0 || former->labels;
}

/* A node with a clean record leaves nothing. */
void
legacy_leave(const NodeRow *node)
{
	FormerNode former = {.node_id = node->node_id,
						 .account = node->account,
						 .owner = node->owner,
						 .awaits_heir = node->disabled || node->on_probation || node->strikes > 0 ||
										node->reputation < REPUTATION_START,
						 .reputation = node->reputation,
						 .strikes = node->strikes,
						 .quarantines = node->quarantines,
						 .quarantined_until = node->quarantined_until,
						 .on_probation = node->on_probation,
						 .disabled = node->disabled,
						 .disabled_reason = node->disabled_reason,
						 .account_is_pinned = node->declared_account != NULL,
						 .capacity = node->declared_capacity != 0 ? node->capacity : 0,
						 .max_in_flight = node->declared_slots != 0 ? node->max_in_flight : 0,
						 .labels = node->declared_labels ? node->labels : (Datum) 0};

	if (former.awaits_heir || legacy_has_overrides(&former) || node->account_disabled)
		former_insert(&former);
}

/* What the name left behind, or NULL.  An old snapshot must not hide it. */
FormerNode *
legacy_of_name(const char *node_id)
{
	FormerNode *former = palloc(sizeof(FormerNode));
	bool		found;

	store_see_latest();
	found = former_find(node_id, former);
	store_refresh();
	if (found && legacy_has_overrides(former))
		rights_require(former->owner, "node", node_id);
	return found ? former : NULL;
}

static void
legacy_take_record(NodeRow *node, const FormerNode *former)
{
	node->reputation = Min(node->reputation, former->reputation);
	node->strikes = former->strikes;
	node->quarantines = former->quarantines;
	node->quarantined_until = former->quarantined_until;
	node->on_probation = former->on_probation;
	node->disabled = former->disabled;
	node->disabled_reason = former->disabled_reason;
}

/* Gives a node that has declared nothing yet the record, the account and the overrides that its name had. */
void
legacy_restore(NodeRow *node, const FormerNode *former)
{
	legacy_take_record(node, former);
	node->account = former->account;
	if (former->account_is_pinned)
		node->declared_account = node->node_id;
	if (former->capacity != 0)
	{
		node->declared_capacity = node->capacity;
		node->capacity = former->capacity;
	}
	if (former->max_in_flight != 0)
	{
		node->declared_slots = node->max_in_flight;
		node->max_in_flight = former->max_in_flight;
	}
	if (former->labels)
	{
		node->declared_labels = node->labels;
		node->labels = former->labels;
	}
}

static bool
legacy_is_worse(const FormerNode *a, const FormerNode *b)
{
	if (a->disabled != b->disabled)
		return a->disabled;
	if (a->on_probation != b->on_probation)
		return a->on_probation;
	return a->reputation < b->reputation;
}

/*
 * Lowers a new node's reputation to its account's mean.  Unless it has a record
 * of its own, it takes over the worst that awaits an heir, which is returned.
 */
FormerNode *
legacy_inherit(NodeRow *node, bool has_record)
{
	FormerNode *worst = NULL;
	double		sum = 0;
	List	   *nodes;
	List	   *formers;
	ListCell   *cell;

	store_see_latest();
	nodes = node_list_of_account(node->account, SAMPLE_NODES);
	formers = former_list_awaiting_heir(node->account, SAMPLE_NODES);
	store_refresh();

	foreach(cell, nodes)
		sum += ((const NodeRow *) lfirst(cell))->reputation;
	foreach(cell, formers)
	{
		FormerNode *former = lfirst(cell);

		sum += former->reputation;
		if (!has_record && (worst == NULL || legacy_is_worse(former, worst)))
			worst = former;
	}

	if (nodes != NIL || formers != NIL)
		node->reputation = Min(node->reputation, sum / (list_length(nodes) + list_length(formers)));
	if (worst != NULL)
		legacy_take_record(node, worst);
	return worst;
}

/* Call once the node has been added, with what legacy_inherit() returned. */
void
legacy_settle(const char *node_id, bool has_record, FormerNode *predecessor)
{
	store_see_latest();
	if (former_forget(node_id) && !has_record)
		ereport(
			ERROR,
			(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			 errmsg("could not serialize access due to the concurrent unregistering of node \"%s\"", node_id),
			 errhint("Retry the transaction.")));
	if (predecessor != NULL && strcmp(predecessor->node_id, node_id) != 0)
		former_note_heir(predecessor);
	store_refresh();
}
