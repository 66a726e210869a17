/*
 * step.h
 *     What the sweeper has yet to do about dependencies, in order.
 */
#ifndef FAIRSCHED_STEP_H
#define FAIRSCHED_STEP_H

#include "storage/itemptr.h"

#include "store/walk.h"

typedef enum StepKind
{
	STEP_EXAMINE,  /* look at a barrier's dependencies, from the ordinal `target` on */
	STEP_ANNOUNCE, /* tell the barriers from barrier_id on how the job or stream `target` stands */
	STEP_TELL,	   /* the same for that barrier alone */
	STEP_RELEASE,  /* move the blocked jobs of a barrier that is decided, from the job `target` on */
	STEP_MOVE,	   /* the same for that job alone */
	STEP_FOLLOW,   /* go on with the search of the awaited stream `target` */
	STEP_BREAK,	   /* break the awaited stream of the job `target`, which did not complete */
	STEP_COLLECT   /* delete a barrier if its last job is gone */
} StepKind;

typedef struct Step
{
	ItemPointerData tid;
	int64			step_id;
	int64			barrier_id;
	int64			target;
	StepKind		kind;
} Step;

extern void	 step_post(StepKind kind, int64 barrier_id, int64 target);
extern List *step_walk(Walk *walk);
extern bool	 step_try_lock(Step *step);
extern void	 step_delete(const Step *step);
extern bool	 step_any_may_exist(void);

#endif
