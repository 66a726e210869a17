/*
 * sweep.h
 *     The work that no caller asks for.
 */
#ifndef FAIRSCHED_SWEEP_H
#define FAIRSCHED_SWEEP_H

#include "clock.h"

/* One pass.  Begins as all zeros. */
typedef struct Sweep
{
	TimestampTz reclaim_from;
	int64		reclaimed;
	TimestampTz answers_after;
	TimestampTz log_cutoff;
	TimestampTz usage_cutoff;
	int			next_seat;
} Sweep;

/* Does one bounded batch without waiting for a row, and returns true if there is more. */
typedef bool (*Chore)(Sweep *sweep);

/* The last saves presence, which the worker does less often. */
#define SWEEP_CHORES 7

extern const Chore sweep_chores[SWEEP_CHORES];

extern bool	 sweep_expects_work(void);
extern int64 sweep_all(void);

#endif
