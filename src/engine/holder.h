/*
 * holder.h
 *     A node's row, as the policy and the protocol see it.
 */
#ifndef FAIRSCHED_HOLDER_H
#define FAIRSCHED_HOLDER_H

#include "policy/health.h"
#include "policy/turn.h"
#include "store/node.h"

extern NodeRow *holder_fetch(const char *node_id);
extern void		holder_lock(NodeRow *node);
extern bool		holder_find(const char *node_id, int32 node_key, NodeRow *node);

extern Health	 holder_health(const NodeRow *node, TimestampTz now);
extern TurnAsker holder_asker(const NodeRow *node, TimestampTz now);
extern TurnWork	 holder_work(const NodeRow *node);
extern void		 holder_set_work(NodeRow *node, const TurnWork *work);
extern double	 holder_touch(const NodeRow *node, const char *queue, TimestampTz now);

#endif
