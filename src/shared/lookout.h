/*
 * lookout.h
 *     What a board knows of stragglers: the usual times, and when to look for one next.
 */
#ifndef FAIRSCHED_LOOKOUT_H
#define FAIRSCHED_LOOKOUT_H

#include "clock.h"
#include "policy/straggler.h"
#include "shared/ids.h"

/* A look misses the leases that have yet to commit. */
#define LOOKOUT_TRUSTED_FOR USECS_PER_SEC

/* A lease, as far as its timing goes. */
typedef struct Run
{
	int32		project_key;
	double		cost;
	TimestampTz since;
} Run;

/* What a look at the watched leases has shown. */
typedef struct LookoutLesson
{
	bool		any_watched;
	TimestampTz first_due; /* when the first is or was a straggler */
	Duration	rest;	   /* how long nobody should look again, since it took much reading */
} LookoutLesson;

extern TimestampTz lookout_due(const Policy *policy, const UsualTime *usual, double cost, TimestampTz since);

/* These take the lock. */
extern UsualTime   lookout_usual_time(BoardId board_id, int32 project_key);
extern TimestampTz lookout_next(const SeatRef *seat, const Policy *policy, double reputation, TimestampTz now,
								Slowness *slowness);
extern void lookout_learn(BoardId board_id, const Policy *policy, LookoutLesson lesson, TimestampTz now);
extern void lookout_note_watch(BoardId board_id, const Policy *policy, Run run);
extern void lookout_note_end(BoardId board_id, const SeatRef *seat, Run run, TimestampTz ended_at,
							 bool finished);

#endif
