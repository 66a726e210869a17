/*
 * sweep.h
 *     The work that no caller asks for.
 */
#ifndef FAIRSCHED_SWEEP_H
#define FAIRSCHED_SWEEP_H

#include "clock.h"
#include "engine/dependencies/steps.h"
#include "engine/reclaim.h"

/* One pass.  Begins as all zeros, but for what the worker carries over from an unfinished one. */
typedef struct Sweep
{
	Reclaim		reclaim;
	Reclaim		silent;
	SweepRound	round;
	SweepMarks	marks;
	StepsPass	steps;
	TimestampTz log_cutoff;
	TimestampTz usage_cutoff;
	bool		totals_rest;
} Sweep;

typedef struct Chore
{
	/* Does one bounded batch, passing over locked rows, and returns true if there is more. */
	bool (*run)(Sweep *sweep);

	/* After a batch has failed, returns true if the pass can go on without it.  May be NULL. */
	bool (*recover)(Sweep *sweep);

	/* It visits every node, so the worker does it less often. */
	bool fleet_wide;
} Chore;

#define SWEEP_CHORES 19

extern const Chore sweep_chores[SWEEP_CHORES];

extern void sweep_begin(Sweep *sweep);
extern bool sweep_run(Sweep *sweep, const Chore *chore);
extern void sweep_end(Sweep *sweep, bool finished);

extern bool	 sweep_expects_work(void);
extern int64 sweep_all(void);

#endif
