/*
 * sweep.h
 *     The work that no caller asks for.
 */
#ifndef FAIRSCHED_SWEEP_H
#define FAIRSCHED_SWEEP_H

#include "clock.h"
#include "shared/instance.h"

/* One pass.  Begins as all zeros. */
typedef struct Sweep
{
	TimestampTz reclaim_from;
	int64		reclaimed;
	TimestampTz answers_after;
	TimestampTz log_cutoff;
	TimestampTz usage_cutoff;
	SweepRound	round;
} Sweep;

typedef struct Chore
{
	/* Does one bounded batch without waiting for a row, and returns true if there is more. */
	bool (*run)(Sweep *sweep);

	/* It visits every node, so the worker does it less often. */
	bool fleet_wide;
} Chore;

#define SWEEP_CHORES 8

extern const Chore sweep_chores[SWEEP_CHORES];

extern bool	 sweep_expects_work(void);
extern int64 sweep_all(void);

#endif
