/*
 * fleet.h
 *     Nodes come, change and go.
 */
#ifndef FAIRSCHED_FLEET_H
#define FAIRSCHED_FLEET_H

#include "store/node.h"

/* What a node declares or an admin sets.  Zero is "as it is". */
typedef struct Declaration
{
	double		capacity;
	int32		max_in_flight;
	Datum		labels;
	const char *account;
} Declaration;

typedef struct Override
{
	Declaration set;
	bool		set_reputation;
	double		reputation;
	bool		reset_capacity;
	bool		reset_max_in_flight;
	bool		reset_labels;
	bool		reset_account;
} Override;

extern void fleet_register(const char *node_id, Declaration declaration);
extern void fleet_override(const char *node_id, const Override *override);
extern void fleet_drain(const char *node_id);
extern void fleet_disable(const char *node_id, const char *reason, bool revoke_leases);
extern void fleet_enable(const char *node_id);
extern void fleet_remove(const char *node_id);
extern void fleet_unregister(const char *node_id);

/* For nodes that the caller has locked. */
extern void fleet_save(NodeRow *node);
extern void fleet_revoke(const List *nodes);

#endif
