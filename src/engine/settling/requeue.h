/*
 * requeue.h
 *     What becomes of a job when one of its leases has ended short of finishing it.
 */
#ifndef FAIRSCHED_REQUEUE_H
#define FAIRSCHED_REQUEUE_H

#include "store/job.h"

extern JobResult *requeue_result(int64 job_id, const char *stream, JobEnd state, TimestampTz now);
extern List		 *requeue_advance(Job *job, TimestampTz ready_at, TimestampTz now, List *verdicts);
extern List		 *requeue_abandon_check(Job *job, TimestampTz now, List *verdicts);
extern void		  requeue_give_up(Job *job, JobEnd state, TimestampTz now);

#endif
