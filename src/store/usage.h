/*
 * usage.h
 *     Feeds node_usage and project_usage, and calls the SQL that folds and retires history.
 */
#ifndef FAIRSCHED_USAGE_H
#define FAIRSCHED_USAGE_H

#include "store/lease.h"
#include "store/node.h"
#include "store/walk.h"

extern List *usage_count_ended(List *deltas, NodeRow *node, const Lease *lease);
extern bool	 usage_tally_is_over(const NodeRow *node, TimestampTz time);
extern List *usage_close_tally(List *deltas, NodeRow *node);
extern void	 usage_insert_all(const List *deltas);
extern void	 usage_revise_lease(Lease *lease, Outcome outcome, const char *error);

extern bool			 usage_try_lock(void);
extern TransactionId usage_horizon(void);
extern void			 usage_fold(Walk *walk);
extern int64		 usage_retire(int batch_size, TimestampTz log_cutoff, TimestampTz usage_cutoff);
extern void			 usage_save_presence(int first_seat, int seats);

#endif
