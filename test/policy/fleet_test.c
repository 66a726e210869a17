/*
 * fleet_test.c
 *     How fairly, and how soon, simulated fleets get their jobs.
 */
#include <stdio.h>

#include "check.h"
#include "fleet_figures.h"
#include "fleets.h"

/* The reference is one run and ours another, so this is 3.5 deviations of their difference. */
#define DEVIATIONS 5

static Figures
run_under(const Fleet *fleet, Strategy strategy)
{
	Policy policy = default_policy();

	policy.strategy = strategy;
	return simulate(fleet, &policy, 1);
}

static void
check_fleet(const Expected *expected)
{
	Figures figures = run_under(fleet_named(expected->fleet), expected->strategy);
	char	name[100];

	for (int i = 0; i < lengthof(rounding); i++)
		CHECK_NEAR(figures.of[i], expected->reference[i], DEVIATIONS * expected->deviation[i] + rounding[i]);

	(void) snprintf(name, sizeof(name), "fleet \"%s\" reaches its figures under %s", expected->fleet,
					expected->strategy == BALANCED ? "balanced" : "first come");
	check_report(name);
}

static void
balanced_shares_mixed_jobs_by_cost(void)
{
	Figures figures = run_under(fleet_named("heavy tail"), STRATEGY_BALANCED);

	CHECK(figures.of[JAIN] >= 0.98);
	CHECK(figures.of[JAIN] > figures.of[JAIN_OF_JOBS]);
}

static void
round_robin_shares_mixed_jobs_by_count(void)
{
	Figures figures = run_under(fleet_named("heavy tail"), STRATEGY_WEIGHTED_ROUND_ROBIN);

	CHECK(figures.of[JAIN_OF_JOBS] >= 0.98);
	CHECK(figures.of[JAIN_OF_JOBS] > figures.of[JAIN]);
}

static void
no_job_is_withheld_under_a_backlog_or_from_a_lone_node(void)
{
	for (Strategy strategy = STRATEGY_BALANCED; strategy <= STRATEGY_WEIGHTED_ROUND_ROBIN; strategy++)
	{
		CHECK_EQUAL(run_under(fleet_named("saturated"), strategy).of[WITHHELD], 0);
		CHECK_EQUAL(run_under(fleet_named("lone node"), strategy).of[WITHHELD], 0);
		CHECK(run_under(fleet_named("trio"), strategy).of[WITHHELD] > 0);
	}
}

void
fleet_tests(void)
{
	RUN(balanced_shares_mixed_jobs_by_cost);
	RUN(round_robin_shares_mixed_jobs_by_count);
	RUN(no_job_is_withheld_under_a_backlog_or_from_a_lone_node);

	for (int i = 0; i < lengthof(expected_figures); i++)
		check_fleet(&expected_figures[i]);
}
