/*
 * reputation_test.c
 *     How outcomes move a reputation, and how often work is checked.
 */
#include "check.h"
#include "policy/reputation.h"

static double
change_from_start(Conduct conduct, int others_before)
{
	return reputation_after(REPUTATION_START, conduct, others_before) - REPUTATION_START;
}

static void
reputation_falls_faster_than_it_rises_and_most_for_a_wrong_answer(void)
{
	CHECK(change_from_start(CONDUCT_SUCCESS, 0) > 0);
	CHECK(change_from_start(CONDUCT_EXPIRY, 0) < -change_from_start(CONDUCT_SUCCESS, 0));
	CHECK(change_from_start(CONDUCT_FAILURE, 0) < change_from_start(CONDUCT_EXPIRY, 0));
	CHECK(change_from_start(CONDUCT_REJECTED, 0) < change_from_start(CONDUCT_FAILURE, 0));
	CHECK(change_from_start(CONDUCT_OUTVOTED, 0) < change_from_start(CONDUCT_REJECTED, 0));
}

static void
reputation_stays_in_range_and_can_always_recover(void)
{
	for (Conduct conduct = CONDUCT_SUCCESS; conduct <= CONDUCT_OUTVOTED; conduct++)
	{
		double reputation = REPUTATION_START;

		for (int job = 0; job < 10000; job++)
			reputation = reputation_after(reputation, conduct, 0);
		CHECK(reputation >= 0 && reputation <= REPUTATION_MAX);
		CHECK_NEAR(reputation, conduct == CONDUCT_SUCCESS ? REPUTATION_MAX : 0, 0.01);
	}
	CHECK(reputation_after(0, CONDUCT_SUCCESS, 0) > 0);
}

static void
a_job_that_fails_everywhere_costs_the_fleet_less_than_two_failures(void)
{
	double total = 0;

	for (int others = 0; others < 1000; others++)
		total += change_from_start(CONDUCT_FAILURE, others);
	CHECK(total > 2 * change_from_start(CONDUCT_FAILURE, 0));
}

static void
worse_nodes_are_checked_more_and_none_is_exempt(void)
{
	CHECK_NEAR(reputation_check_chance(REPUTATION_START, 0.1), 0.1, 1e-12);
	CHECK(reputation_check_chance(REPUTATION_MAX, 0.001) > 0);
	for (int reputation = 0; reputation < REPUTATION_MAX; reputation++)
	{
		CHECK(reputation_check_chance(reputation, 0.1) > reputation_check_chance(reputation + 1, 0.1));
		CHECK_EQUAL(reputation_check_chance(reputation, 0), 0);
		CHECK_EQUAL(reputation_check_chance(reputation, 1), 1);
	}
}

void
reputation_tests(void)
{
	RUN(reputation_falls_faster_than_it_rises_and_most_for_a_wrong_answer);
	RUN(reputation_stays_in_range_and_can_always_recover);
	RUN(a_job_that_fails_everywhere_costs_the_fleet_less_than_two_failures);
	RUN(worse_nodes_are_checked_more_and_none_is_exempt);
}
