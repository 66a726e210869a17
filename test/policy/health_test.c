/*
 * health_test.c
 *     Which nodes may work, and when quarantines begin and end.
 */
#include <math.h>
#include <string.h>

#include "check.h"
#include "policy/health.h"

static void
the_gravest_condition_is_reported(void)
{
	HealthFacts				 facts = {0};
	bool *const				 ascending[] = {&facts.on_probation, &facts.unhealthy,	&facts.draining,
											&facts.quarantined,	 &facts.unapproved, &facts.disabled};
	static const char *const names[] = {"probation",   "unhealthy",	 "draining",
										"quarantined", "unapproved", "disabled"};

	CHECK(strcmp(health_name(health_of(facts)), "healthy") == 0);
	for (int i = 0; i < lengthof(names); i++)
	{
		*ascending[i] = true;
		CHECK(strcmp(health_name(health_of(facts)), names[i]) == 0);
	}
}

static void
only_healthy_nodes_have_all_their_slots(void)
{
	CHECK_EQUAL(health_slots(HEALTH_HEALTHY, 8), 8);
	CHECK_EQUAL(health_slots(HEALTH_PROBATION, 8), 1);
	for (Health health = HEALTH_UNHEALTHY; health <= HEALTH_DISABLED; health++)
		CHECK_EQUAL(health_slots(health, 8), 0);
}

/* Fail jobs leased at `now` until a quarantine begins; 0 if a hundred are not enough. */
static int
strikes_to_quarantine(const Policy *policy, HealthRecord *record, double now)
{
	for (int strikes = 1; strikes <= 100; strikes++)
	{
		if (health_strike(policy, record, now, now))
			return strikes;
	}
	return 0;
}

static void
only_an_unbroken_run_of_failures_quarantines(void)
{
	Policy		 policy = default_policy();
	HealthRecord record = {0};

	for (int strike = 0; strike < 4; strike++)
		CHECK(!health_strike(&policy, &record, START, START));
	health_success(&record, START);
	CHECK_EQUAL(strikes_to_quarantine(&policy, &record, START), 5);
	CHECK_EQUAL(record.quarantined_until, START + 60);
}

static void
quarantine_can_be_turned_off(void)
{
	Policy policy = default_policy();

	policy.quarantine_after = 0;
	CHECK_EQUAL(strikes_to_quarantine(&policy, &(HealthRecord){0}, START), 0);
}

static void
a_failure_on_probation_doubles_the_quarantine_up_to_a_cap(void)
{
	Policy		 policy = default_policy();
	HealthRecord record = {0};

	strikes_to_quarantine(&policy, &record, START);
	for (int round = 1; round < 50; round++)
	{
		double now = record.quarantined_until;

		CHECK_EQUAL(strikes_to_quarantine(&policy, &record, now), 1);
		CHECK_EQUAL(record.quarantined_until - now, 60 * fmin(exp2(round), 1024));
	}
}

static void
leases_from_before_a_quarantine_neither_prolong_nor_end_it(void)
{
	Policy		 policy = default_policy();
	HealthRecord record = {0};

	strikes_to_quarantine(&policy, &record, START);
	CHECK(!health_strike(&policy, &record, START, START + 100));
	health_success(&record, START);
	CHECK(record.on_probation);
	health_success(&record, START + 60);
	CHECK(!record.on_probation);
}

static void
a_clean_day_brings_back_the_shortest_quarantine(void)
{
	Policy		 policy = default_policy();
	HealthRecord record = {.quarantines = 4, .quarantined_until = START};

	strikes_to_quarantine(&policy, &record, START + 90000);
	CHECK_EQUAL(record.quarantined_until, START + 90000 + 60);
}

void
health_tests(void)
{
	RUN(the_gravest_condition_is_reported);
	RUN(only_healthy_nodes_have_all_their_slots);
	RUN(only_an_unbroken_run_of_failures_quarantines);
	RUN(quarantine_can_be_turned_off);
	RUN(a_failure_on_probation_doubles_the_quarantine_up_to_a_cap);
	RUN(leases_from_before_a_quarantine_neither_prolong_nor_end_it);
	RUN(a_clean_day_brings_back_the_shortest_quarantine);
}
