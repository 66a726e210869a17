/*
 * cluster.h
 *     What the core knows of the optional extension fairsched_cluster.
 */
#ifndef FAIRSCHED_CLUSTER_H
#define FAIRSCHED_CLUSTER_H

#include "clock.h"

extern bool cluster_is_installed(void);
extern bool cluster_is_leaf(void);
extern bool cluster_has_unsent(TimestampTz finished_before);
extern bool cluster_watch(TimestampTz resumed_at);

#endif
