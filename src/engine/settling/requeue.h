/*
 * requeue.h
 *     What becomes of a job when one of its leases has ended short of finishing it.
 */
#ifndef FAIRSCHED_REQUEUE_H
#define FAIRSCHED_REQUEUE_H

#include "store/job.h"

extern List *requeue_advance(Job *job, TimestampTz ready_at, TimestampTz now, List *verdicts);
extern List *requeue_abandon_check(Job *job, TimestampTz now, List *verdicts);

#endif
