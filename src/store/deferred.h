/*
 * deferred.h
 *     Changes to jobs and nodes whose rows could not be locked at the time.
 */
#ifndef FAIRSCHED_DEFERRED_H
#define FAIRSCHED_DEFERRED_H

#include "store/lease.h"

/* What another's call made of a node's lease.  Whoever deletes the row applies it. */
typedef struct Verdict
{
	ItemPointerData tid;
	int64			assignment_id;
	Outcome			outcome;
	const char	   *node_id;
	int32			node_key;
} Verdict;

extern void	 deferred_insert_verdict(Verdict *verdict);
extern List *deferred_walk_verdicts(Walk *walk);
extern bool	 deferred_take_verdict(const Verdict *verdict);

/* An ending is a Lease with only some of its fields.  It is deleted under its job's lock. */
extern void	 deferred_insert_ending(Lease *lease);
extern List *deferred_walk_endings(Walk *walk);
extern List *deferred_endings_of_job(int64 job_id);
extern List *deferred_list_endings(void);
extern bool	 deferred_has_ending_in(const char *queue);
extern void	 deferred_delete_ending(const Lease *ending);

extern bool deferred_any_may_exist(void);

#endif
