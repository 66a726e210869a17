/*
 * defaults.h
 *     The settings and the date that the policy's tests start from.
 */
#ifndef FAIRSCHED_TEST_DEFAULTS_H
#define FAIRSCHED_TEST_DEFAULTS_H

#include "policy/policy.h"

/* Seconds since 2000, as a server gives them: large enough to cost precision. */
#define START 8.5e8

#define lengthof(array) ((int) (sizeof(array) / sizeof((array)[0])))

static inline Policy
default_policy(void)
{
	return (Policy){
		.strategy = STRATEGY_BALANCED,
		.half_life = 3600,
		.reputation_influence = 0.25,
		.min_weight = 0.25,
		.max_weight = 16,
		.cooldown = 1,
		.max_hold = 30,
		.max_share = 1,
		.account_power = 1,
		.offline_after = 300,
		.retry_backoff = 1,
		.quarantine_after = 5,
		.quarantine_time = 60,
	};
}

#endif
