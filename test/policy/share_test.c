/*
 * share_test.c
 *     The max_share limit.
 */
#include <math.h>

#include "check.h"
#include "policy/share.h"

static Policy
policy_with_limit(double max_share)
{
	Policy policy = default_policy();

	policy.max_share = max_share;
	return policy;
}

static bool
exceeded(double max_share, double percent, int64_t nodes_online)
{
	Policy policy = policy_with_limit(max_share);

	return share_exceeded(&policy, &(ShareLoad){percent, START}, &(ShareLoad){100, START}, nodes_online,
						  START);
}

static void
a_node_is_refused_only_above_the_limit(void)
{
	CHECK(exceeded(0.3, 31, 10));
	CHECK(!exceeded(0.3, 30, 10));
	CHECK(!exceeded(1, 200, 10));
}

static void
the_limit_needs_enough_nodes_to_do_the_rest(void)
{
	CHECK(!exceeded(0.3, 100, 1));
	CHECK(!exceeded(0.3, 100, 3));
	CHECK(exceeded(0.3, 100, 4));
	CHECK(exceeded(1.0 / 49, 100, 49));
}

static void
old_work_counts_for_less_of_a_share(void)
{
	Policy	  policy = policy_with_limit(0.5);
	ShareLoad node = {0}, queue = {0};

	share_add(&policy, &node, 8, START);
	share_add(&policy, &queue, 8, START);
	share_add(&policy, &queue, 3, START + 3600);
	CHECK(share_exceeded(&policy, &node, &queue, 2, START + 3600));
	share_add(&policy, &queue, 2, START + 3600);
	CHECK(!share_exceeded(&policy, &node, &queue, 2, START + 3600));
}

static void
just_enough_nodes_are_never_all_refused(void)
{
	Policy	  policy = policy_with_limit(0.25);
	ShareLoad nodes[4] = {0}, queue = {0};

	for (int job = 0; job < 5000 && !check_failed(); job++)
	{
		double now = START + floor(job / 8.0);
		int	   taker = 0;

		while (taker < 4 && share_exceeded(&policy, &nodes[taker], &queue, 4, now))
			taker++;
		CHECK(taker < 4);
		share_add(&policy, &nodes[taker % 4], 0.1, now);
		share_add(&policy, &queue, 0.1, now);
	}
	CHECK_NEAR(nodes[0].amount / queue.amount, 0.25, 0.001);
}

static void
a_stale_clock_does_not_shrink_the_total(void)
{
	Policy	  policy = policy_with_limit(0.5);
	ShareLoad late = {0}, early = {0}, queue = {0};

	share_add(&policy, &late, 1, START + 60);
	share_add(&policy, &queue, 1, START + 60);
	share_add(&policy, &early, 1, START);
	share_add(&policy, &queue, 1, START);
	CHECK(!share_exceeded(&policy, &early, &queue, 2, START + 60));
	CHECK_NEAR(queue.amount, 1 + exp2(-60.0 / 3600), 1e-9);
}

void
share_tests(void)
{
	RUN(a_node_is_refused_only_above_the_limit);
	RUN(the_limit_needs_enough_nodes_to_do_the_rest);
	RUN(old_work_counts_for_less_of_a_share);
	RUN(just_enough_nodes_are_never_all_refused);
	RUN(a_stale_clock_does_not_shrink_the_total);
}
