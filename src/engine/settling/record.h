/*
 * record.h
 *     A node's record: its health, and its troubles with single projects.
 */
#ifndef FAIRSCHED_RECORD_H
#define FAIRSCHED_RECORD_H

#include "shared/juries.h"
#include "store/event.h"
#include "store/troubles.h"

/* The caller holds the node's lock, and must store its row. */
extern HealthRecord record_health(const NodeRow *node);
extern void			record_set_health(NodeRow *node, const HealthRecord *record);
extern TroubleRow	record_read(const NodeRow *node, Venue venue);
extern void			record_save(NodeRow *node, const TroubleRow *row, TimestampTz now);
extern void			record_close(NodeRow *node, const TroubleRow *row);
extern void			record_pardon(NodeRow *node, const TroubleRow *row, TimestampTz now);
extern void			record_generalise(NodeRow *node);
extern void			record_forget(NodeRow *node);
extern void			record_forget_losses(NodeRow *node);

extern Event record_event(const char *kind, const char *node_id, Venue venue);

#endif
