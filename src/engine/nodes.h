/*
 * nodes.h
 *     A node's row, as the policy and the protocol see it.
 */
#ifndef FAIRSCHED_NODES_H
#define FAIRSCHED_NODES_H

#include "policy/health.h"
#include "policy/turn.h"
#include "shared/ids.h"
#include "store/lease.h"
#include "store/node.h"
#include "store/queue.h"

extern NodeRow *nodes_fetch(const char *node_id);
extern NodeRow *nodes_fetch_to_renew(const char *node_id);
extern void		nodes_lock(NodeRow *node);
extern bool		nodes_find(const char *node_id, int32 node_key, NodeRow *node);

extern Health	 nodes_health(const NodeRow *node, TimestampTz now);
extern TurnAsker nodes_asker(const NodeRow *node, TimestampTz now);
extern TurnWork	 nodes_work(const NodeRow *node);
extern void		 nodes_set_work(NodeRow *node, const TurnWork *work);
extern SeatRef	 nodes_seat(const NodeRow *node, const Queue *queue, TimestampTz now);
extern double	 nodes_touch(const NodeRow *node, const Queue *queue, TimestampTz now);
extern void		 nodes_note_finish(const NodeRow *node, const Queue *queue, Duration held);
extern void		 nodes_note_run(const Lease *lease, const Queue *queue);

#endif
