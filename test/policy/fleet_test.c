/*
 * fleet_test.c
 *     How fairly, and how soon, simulated fleets get their jobs.
 */
#include <math.h>
#include <stdio.h>

#include "check.h"
#include "scenarios.h"
#include "simulation.h"

/* What the rule must achieve, with room for chance.  "make figures" prints what it does achieve. */
typedef struct Bounds
{
	const char *fleet;
	Rule		rule;
	double		least_jain;
	double		most_greedy; /* times their due */
	double		most_wait;	 /* seconds, for 99 jobs in 100 */
} Bounds;

/* clang-format off */
static const Bounds bounds[] = {
	/* Scarce jobs are shared by weight, for about one polling gap of delay. */
	{"scarce",               DEFAULT, 0.999, 1.1,  2.6},
	{"scarce",               TUNED,   0.999, 1.1,  2.6},
	{"all wait",             DEFAULT, 0.998, 1.15, 0.01},
	{"quick, 25 s",          DEFAULT, 0.999, 1.1,  0.2},
	{"quick, 12 s",          TUNED,   0.997, 1.1,  0.2},
	{"trio",                 DEFAULT, 0.999, 1.1,  2.2},
	{"heavy tail",           DEFAULT, 0.997, 1.1,  2.2},
	{"server and phones",    DEFAULT, 0.998, 0,    2.4},
	{"flood, then scarce",   DEFAULT, 0.999, 1.1,  2.6},

	/* With a few jobs for each node, whole jobs limit the index. */
	{"one job a minute",     DEFAULT, 0.75,  1.9,  5.5},
	{"hour-long jobs",       DEFAULT, 0.93,  1.7,  5.5},

	/* Nodes that are slow to ask, or vanish, delay no job beyond max_hold. */
	{"1-minute pollers",     DEFAULT, 0.995, 1.2,  22},
	{"10-minute pollers",    DEFAULT, 0.94,  1.1,  15},
	{"half poll slowly",     DEFAULT, 0.98,  1.2,  22},
	{"long backoff",         DEFAULT, 0.98,  1.3,  25},
	{"half die",             DEFAULT, 0.998, 1.15, 6},
	{"trio and a ghost",     DEFAULT, 0.95,  1.5,  15.1},
	{"one-time visitors",    DEFAULT, 0.995, 1.1,  30.1},

	/* What a node declares, and what it calls itself, gain it nothing. */
	{"overstated slots",     DEFAULT, 0.998, 1.15, 2.6},
	{"overstated slots",     TUNED,   0.998, 1.15, 2.6},
	{"fresh names",          DEFAULT, 0.999, 1.1,  2.6},
	{"lurker",               DEFAULT, 0.999, 1.1,  9},
	{"200 fresh, power 0",   TUNED,   0.999, 1.1,  4.5},

	/* Batches are shared by weight if the small nodes can start their part within the patience, */
	{"bursts",               DEFAULT, 0.91,  1.5,  8},
	{"bursts",               TUNED,   0.99,  1.2,  30},
	{"bursts, one slot",     TUNED,   0.98,  1.4,  30},
	{"2000 x 1 s",           TUNED,   0.995, 1.1,  25},
	{"1000 x 10 s, patient", TUNED,   0.995, 1.1,  120},
	{"300 x 60 s, patient",  TUNED,   0.995, 1.1,  200},
	{"batch after batch",    TUNED,   0.995, 1.1,  30},
	{"capacity liars",       TUNED,   0.95,  1.6,  30},
	{"sitters",              TUNED,   0.96,  1.8,  31},

	/* and otherwise wait little longer than the patience, or than the fleet needs. */
	{"1000 x 10 s",          TUNED,   0.15,  24,   33},
	{"slot liars",           TUNED,   0.15,  24,   33},
	{"mixed speeds",         TUNED,   0.66,  3.6,  33},
	{"300 x 60 s",           TUNED,   0.125, 27,   45},
	{"3000 x 10 s",          TUNED,   0.05,  48,   60},
	{"steady overload",      TUNED,   0.068, 40,   17},
};
/* clang-format on */

static Figures
run(const char *fleet, Rule rule)
{
	return simulate(scenario_named(fleet, 1), rule);
}

static void
check_bounds(const Bounds *bound)
{
	Figures figures = run(bound->fleet, bound->rule);
	char	name[100];

	CHECK_BETWEEN(figures.of[JAIN], bound->least_jain, 1);
	CHECK_BETWEEN(figures.of[GREEDY], 0, bound->most_greedy);
	CHECK_BETWEEN(figures.of[WAIT_P99], 0, bound->most_wait);

	(void) snprintf(name, sizeof(name), "fleet \"%s\" is within its bounds, %s", bound->fleet,
					rule_name(bound->rule));
	check_report(name);
}

static void
first_come_serves_whoever_asks_most_and_the_line_costs_little_throughput(void)
{
	Figures first_come = run("scarce", FIRST_COME);

	CHECK_BETWEEN(first_come.of[GREEDY], 40, 46);
	CHECK_EQUAL(first_come.of[WITHHELD], 0);
	CHECK_BETWEEN(run("scarce", DEFAULT).of[DONE] / first_come.of[DONE], 0.99, 1);
}

static void
balanced_shares_mixed_jobs_by_cost_and_round_robin_by_count(void)
{
	Figures balanced = run("heavy tail", DEFAULT);
	Figures round_robin = run("heavy tail", ROUND_ROBIN);

	CHECK_BETWEEN(balanced.of[JAIN], fmax(0.98, balanced.of[JAIN_OF_JOBS]), 1);
	CHECK_BETWEEN(round_robin.of[JAIN_OF_JOBS], fmax(0.98, round_robin.of[JAIN]), 1);
}

static void
no_job_is_withheld_under_a_backlog_or_from_a_lone_node(void)
{
	for (Rule rule = ROUND_ROBIN; rule <= TUNED; rule++)
	{
		CHECK_EQUAL(run("saturated", rule).of[WITHHELD], 0);
		CHECK_EQUAL(run("lone node", rule).of[WITHHELD], 0);
		CHECK(run("trio", rule).of[WITHHELD] > 0);
	}
}

static Fleet *
fleet_that(bool waits, const char *name)
{
	Fleet *fleet = scenario_named(name, 1);

	if (waits)
		fleet_make_all_wait(fleet);
	return fleet;
}

static void
patience_shares_frequent_batches_and_keeps_no_job_much_longer(void)
{
	for (int waits = false; waits <= true; waits++)
	{
		Fleet  *fleet = fleet_that(waits, "300 x 1 s");
		Figures figures = simulate(fleet, TUNED);

		CHECK_BETWEEN(figures.of[JAIN], 0.97, 1);
		CHECK_BETWEEN(figures.of[WAIT_MAX], 0, 4.5);
		CHECK_EQUAL(figures.of[DONE], fleet->job_count);
		CHECK_BETWEEN(simulate(fleet, DEFAULT).of[JAIN], 0, 0.2);
	}
}

/* No rule could give them more, short of holding jobs longer. */
static void
small_nodes_start_as_many_jobs_within_the_patience_as_they_would_alone(void)
{
	Fleet  *fleet = scenario_named("1000 x 10 s", 1);
	Figures together = simulate(fleet, TUNED);

	for (int i = 0; i < GREEDY_NODES; i++)
		fleet->nodes[i].joins = fleet->duration;
	CHECK_BETWEEN(together.of[IN_PATIENCE] / simulate(fleet, FIRST_COME).of[IN_PATIENCE], 0.98, 1.02);
}

/* The backlog is younger than the patience at first, and more than the fleet can do. */
static void
patience_costs_no_throughput_under_a_backlog(void)
{
	for (int waits = false; waits <= true; waits++)
	{
		Fleet *fleet = fleet_that(waits, "steady overload");

		fleet->job_seconds = 20;
		fleet->warm_up = 100;
		fleet->duration = 300;
		CHECK_BETWEEN(simulate(fleet, TUNED).of[DONE] / simulate(fleet, FIRST_COME).of[DONE], 0.95, 1.05);
	}
}

/* GAIN is the account's work over its due, against the accounts of one node. */
static void
an_account_of_twenty_gets_its_weight_to_the_power_or_its_cap(void)
{
	for (int waits = false; waits <= true; waits++)
	{
		CHECK_NEAR(simulate(fleet_that(waits, "20 names, power 0"), TUNED).of[GAIN], 1, 0.08);
		CHECK_NEAR(simulate(fleet_that(waits, "20 names, power 0.5"), TUNED).of[GAIN], 1, 0.08);
		CHECK_NEAR(simulate(fleet_that(waits, "20 names, capped"), DEFAULT).of[GAIN], 1, 0.08);
	}
}

void
fleet_tests(void)
{
	RUN(first_come_serves_whoever_asks_most_and_the_line_costs_little_throughput);
	RUN(balanced_shares_mixed_jobs_by_cost_and_round_robin_by_count);
	RUN(no_job_is_withheld_under_a_backlog_or_from_a_lone_node);
	RUN(patience_shares_frequent_batches_and_keeps_no_job_much_longer);
	RUN(small_nodes_start_as_many_jobs_within_the_patience_as_they_would_alone);
	RUN(patience_costs_no_throughput_under_a_backlog);
	RUN(an_account_of_twenty_gets_its_weight_to_the_power_or_its_cap);

	for (int i = 0; i < lengthof(bounds); i++)
		check_bounds(&bounds[i]);
}
