/*
 * claim.h
 *     A node's claim that a job can never succeed, because its input is at fault.
 */
#ifndef FAIRSCHED_CLAIM_H
#define FAIRSCHED_CLAIM_H

#include "engine/settling/verdicts.h"
#include "store/job.h"

/* A job's count of claims, once it must fail. */
#define CLAIM_UPHELD 2

extern bool claim_may_be_checked(const Job *job, TimestampTz now);
extern void claim_note(Job *job, const Lease *ended);
extern void claim_check_quorum(const Job *job, Verdicts *verdicts);
extern void claim_check_success(const Lease *lease, Verdicts *verdicts);

#endif
