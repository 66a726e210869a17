/*
 * requeue.h
 *     What becomes of a job when one of its leases has ended short of finishing it.
 */
#ifndef FAIRSCHED_REQUEUE_H
#define FAIRSCHED_REQUEUE_H

#include "engine/settling/verdicts.h"
#include "store/job.h"

/* The caller holds the job's lock.  These store the job. */
extern void requeue_advance(Job *job, Lease *ended, TimestampTz now, Verdicts *verdicts);
extern bool requeue_cancel(Job *job, const char *reason, Verdicts *verdicts);
extern void requeue_abandon_check(Job *job, TimestampTz now);

extern void requeue_decide_deferred(const List *endings);

#endif
