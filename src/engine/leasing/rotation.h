/*
 * rotation.h
 *     The queues for a node that names none.
 */
#ifndef FAIRSCHED_ROTATION_H
#define FAIRSCHED_ROTATION_H

#include "store/node.h"
#include "store/queue.h"

extern List *rotation_list_lively(bool dry_run, TimestampTz now);
extern List *rotation_list(const NodeRow *node, bool dry_run, TimestampTz now);
extern void	 rotation_note_served(const NodeRow *node, const Queue *queue);

#endif
