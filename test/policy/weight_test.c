/*
 * weight_test.c
 *     How capacity and reputation make a weight.
 */
#include "check.h"
#include "policy/weight.h"

static void
reputation_moves_the_weight_by_its_influence(void)
{
	Policy policy = default_policy();

	CHECK_EQUAL(weight_of(&policy, 4, 50), 4);
	CHECK_EQUAL(weight_of(&policy, 4, 100), 5);
	CHECK_EQUAL(weight_of(&policy, 4, 0), 3);
	policy.reputation_influence = 0;
	CHECK_EQUAL(weight_of(&policy, 4, 0), 4);
}

static void
a_weight_stays_within_its_bounds(void)
{
	Policy policy = default_policy();

	policy.reputation_influence = 1;
	CHECK_EQUAL(weight_of(&policy, 4, 0), 0.25);
	CHECK_EQUAL(weight_of(&policy, 1e308, 100), 16);
	policy.min_weight = 20;
	CHECK_EQUAL(weight_of(&policy, 1, 50), 16);
}

void
weight_tests(void)
{
	RUN(reputation_moves_the_weight_by_its_influence);
	RUN(a_weight_stays_within_its_bounds);
}
