/*
 * progress.h
 *     What becomes of a job when one of its leases has ended short of finishing it.
 */
#ifndef FAIRSCHED_PROGRESS_H
#define FAIRSCHED_PROGRESS_H

#include "store/job.h"

extern JobResult *progress_result(int64 job_id, const char *stream, JobEnd state, TimestampTz now);
extern List		 *progress_advance(Job *job, TimestampTz ready_at, TimestampTz now, List *verdicts);
extern List		 *progress_abandon_check(Job *job, TimestampTz now, List *verdicts);
extern void		  progress_give_up(Job *job, JobEnd state, TimestampTz now);

#endif
