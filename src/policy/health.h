/*
 * health.h
 *     Whether a node is fit to be lent work, and when it is quarantined.
 */
#ifndef FAIRSCHED_HEALTH_H
#define FAIRSCHED_HEALTH_H

#include "policy/policy.h"

/* A node that stays out of quarantine this long starts again from the shortest. */
#define HEALTH_CLEAN_AFTER 86400.0

/* When several apply, the last one is reported. */
typedef enum Health
{
	HEALTH_HEALTHY,
	HEALTH_PROBATION,
	HEALTH_UNHEALTHY,
	HEALTH_DRAINING,
	HEALTH_QUARANTINED,
	HEALTH_UNAPPROVED,
	HEALTH_DISABLED
} Health;

typedef struct HealthFacts
{
	bool disabled;
	bool unapproved;
	bool quarantined;
	bool draining;
	bool unhealthy;
	bool on_probation;
} HealthFacts;

typedef struct HealthRecord
{
	int32_t strikes;
	int32_t quarantines;
	double	quarantined_until;
	bool	on_probation;
} HealthRecord;

extern Health	   health_of(HealthFacts facts);
extern const char *health_name(Health health);
extern int32_t	   health_slots(Health health, int32_t max_in_flight);
extern double	   health_next_term(const Policy *policy, int32_t *terms);
extern bool		   health_strike(const Policy *policy, HealthRecord *record, double leased_at, double now);
extern void		   health_success(HealthRecord *record, double leased_at);

#endif
