/*
 * backoff.h
 *     How long a failed job waits before it is lent again.
 */
#ifndef FAIRSCHED_BACKOFF_H
#define FAIRSCHED_BACKOFF_H

#include "policy/policy.h"

extern double backoff_delay(const Policy *policy, int32_t failures, double chance);

#endif
