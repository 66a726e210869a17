/*
 * limits.h
 *     How long a job may live, and how long one lease of it may last.
 *
 * A lease that reaches its max_runtime expires like any other.  A job's expiry
 * is no fault of its node's, so it shortens no deadline: the job is cancelled.
 */
#ifndef FAIRSCHED_LIMITS_H
#define FAIRSCHED_LIMITS_H

#include "store/job.h"
#include "store/lease.h"

/* own is the job's max_runtime, or 0.  The policy is its queue's. */
static inline Duration
limits_runtime(Duration own, const Policy *policy)
{
	return own != 0 ? own : clock_micros(policy->max_runtime);
}

/* No heartbeat moves the lease's deadline past this. */
static inline TimestampTz
limits_lease_end(const Lease *lease, const Policy *policy)
{
	return lease->assigned_at + limits_runtime(lease->max_runtime, policy);
}

/* The time by which the lease's node must have answered, for either reason. */
static inline TimestampTz
limits_job_end(const Job *job, const Lease *lease, const Policy *policy)
{
	TimestampTz end = limits_lease_end(lease, policy);

	return job->expires_at != 0 ? Min(end, job->expires_at) : end;
}

static inline bool
limits_has_expired(const Job *job, TimestampTz now)
{
	return job->expires_at != 0 && job->expires_at <= now;
}

#endif
