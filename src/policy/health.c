/*
 * health.c
 *     Whether a node is fit to be lent work, and when it is quarantined.
 */
#include "policy/health.h"

#include <math.h>

#define MAX_DOUBLINGS 10

Health
health_of(HealthFacts facts)
{
	if (facts.disabled)
		return HEALTH_DISABLED;
	if (facts.unapproved)
		return HEALTH_UNAPPROVED;
	if (facts.quarantined)
		return HEALTH_QUARANTINED;
	if (facts.draining)
		return HEALTH_DRAINING;
	if (facts.unhealthy)
		return HEALTH_UNHEALTHY;
	return facts.on_probation ? HEALTH_PROBATION : HEALTH_HEALTHY;
}

const char *
health_name(Health health)
{
	static const char *const names[] = {
		[HEALTH_HEALTHY] = "healthy",		  [HEALTH_PROBATION] = "probation",
		[HEALTH_UNHEALTHY] = "unhealthy",	  [HEALTH_DRAINING] = "draining",
		[HEALTH_QUARANTINED] = "quarantined", [HEALTH_UNAPPROVED] = "unapproved",
		[HEALTH_DISABLED] = "disabled",
	};

	return names[health];
}

/* The most leases that a node in this health may hold and still be granted the last. */
int32_t
health_slots(Health health, int32_t max_in_flight)
{
	if (health == HEALTH_HEALTHY)
		return max_in_flight;
	return health == HEALTH_PROBATION ? 1 : 0;
}

/* The length of a quarantine or an exclusion after so many others, to which it adds one. */
double
health_next_term(const Policy *policy, int32_t *terms)
{
	double length = ldexp(policy->quarantine_time, *terms);

	*terms += *terms < MAX_DOUBLINGS;
	return length;
}

/*
 * Counts a failure or an expiry, and returns true if it begins a quarantine.
 * A lease from before the last quarantine has been paid for by that quarantine.
 */
bool
health_strike(const Policy *policy, HealthRecord *record, double leased_at, double now)
{
	if (policy->quarantine_after == 0 || leased_at < record->quarantined_until)
		return false;

	record->strikes++;
	if (record->strikes < policy->quarantine_after && !record->on_probation)
		return false;

	if (now - record->quarantined_until > HEALTH_CLEAN_AFTER)
		record->quarantines = 0;
	record->quarantined_until = now + health_next_term(policy, &record->quarantines);
	record->strikes = 0;
	record->on_probation = true;
	return true;
}

/* Ends a run of strikes.  Only a job leased on probation can end the probation. */
void
health_success(HealthRecord *record, double leased_at)
{
	record->strikes = 0;
	if (leased_at >= record->quarantined_until)
		record->on_probation = false;
}
