/*
 * fleet.h
 *     Nodes come, change and go.
 */
#ifndef FAIRSCHED_FLEET_H
#define FAIRSCHED_FLEET_H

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

#endif
