/*
 * place.h
 *     A job's position in its queue: the microsecond it was first due, less its head start.
 */
#ifndef FAIRSCHED_PLACE_H
#define FAIRSCHED_PLACE_H

#include "policy/policy.h"
#include "store/job.h"

extern int64	   place_of(const Policy *policy, TimestampTz due_at, int32 priority);
extern TimestampTz place_origin(const Policy *policy, const Job *job);

#endif
