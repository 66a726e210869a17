/*
 * legacy.h
 *     What a new node inherits from its name and its account.
 */
#ifndef FAIRSCHED_LEGACY_H
#define FAIRSCHED_LEGACY_H

#include "store/former.h"
#include "store/node.h"

extern void		   legacy_leave(const NodeRow *node);
extern FormerNode *legacy_of_name(const char *node_id);
extern void		   legacy_restore(NodeRow *node, const FormerNode *former);
extern FormerNode *legacy_inherit(NodeRow *node, bool has_record);
extern void		   legacy_settle(const char *node_id, bool has_record, FormerNode *predecessor);

#endif
