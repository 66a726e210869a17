/*
 * weight.h
 *     A node's claim on scarce work.
 */
#ifndef FAIRSCHED_WEIGHT_H
#define FAIRSCHED_WEIGHT_H

#include "policy/policy.h"

extern double weight_of(const Policy *policy, double capacity, double reputation);

#endif
