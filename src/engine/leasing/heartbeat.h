/*
 * heartbeat.h
 *     A node's word that it is still there.
 */
#ifndef FAIRSCHED_HEARTBEAT_H
#define FAIRSCHED_HEARTBEAT_H

#include "nodes/pg_list.h"
#include "utils/uuid.h"

#include "store/lease.h"
#include "store/node.h"

typedef struct Heartbeat
{
	const char *node_id;
	bool		all_leases;
	pg_uuid_t  *lease_ids; /* otherwise; sorted, and repeats removed */
	int			count;
	bool		reports_health;
	bool		healthy;
} Heartbeat;

extern List *heartbeat_beat(Heartbeat *heartbeat);
extern bool	 heartbeat_extend_lease(const NodeRow *node, Lease *lease);
extern List *heartbeat_held(const char *node_id);

#endif
