/*
 * reclaim.h
 *     Takes back the leases whose deadlines have passed.
 */
#ifndef FAIRSCHED_RECLAIM_H
#define FAIRSCHED_RECLAIM_H

#include "shared/sweep_state.h"

/* One pass over the overdue leases.  Begins as all zeros. */
typedef struct Reclaim
{
	IndexPosition after;
	int			  limit;
	int64		  reclaimed;

	/* The last batch, in case it fails. */
	IndexPosition tried_after;
	int			  tried;
	int			  ended;
	int			  failures;
} Reclaim;

extern bool reclaim_batch(Reclaim *reclaim);
extern bool reclaim_silent_batch(Reclaim *reclaim);
extern bool reclaim_recover(Reclaim *reclaim);
extern bool reclaim_check_deadlines(DeadlineCheck *check);

#endif
