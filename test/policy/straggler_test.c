/*
 * straggler_test.c
 *     When a job is a straggler, and which nodes may back it up.
 */
#include <math.h>

#include "check.h"
#include "policy/straggler.h"

static const UsualTime ten_seconds = {10, 64};

static Slowness
after_a_job_of(Slowness slowness, double seconds)
{
	return straggler_time_node(slowness, &ten_seconds, seconds, 1, true);
}

static void
a_straggler_has_run_for_a_multiple_of_its_cost_times_the_mean(void)
{
	Policy	  policy = default_policy();
	UsualTime usual = {0};

	policy.backup_after = 3;
	CHECK(isinf(straggler_after(&policy, &usual, 1)));
	straggler_note_job(&usual, 10, 1, 1);
	straggler_note_job(&usual, 60, 2, 1);
	CHECK_EQUAL(straggler_after(&policy, &usual, 0.5), 30);
	policy.backup_after = 0;
	CHECK(isinf(straggler_after(&policy, &usual, 1)));
}

static void
the_mean_follows_the_latest_jobs_of_the_whole_fleet(void)
{
	UsualTime of_few = {0};
	UsualTime of_many = {0};

	for (int i = 0; i < 10000; i++)
	{
		straggler_note_job(&of_few, i < 9500 ? 100 : 1, 1, 5);
		straggler_note_job(&of_many, i < 9500 ? 100 : 1, 1, 1000);
	}
	CHECK_NEAR(of_few.per_cost, 1, 0.05);
	CHECK_NEAR(of_many.per_cost, 1 + 99 * exp(-500.0 / 2000), 0.05);
}

static void
an_unfinished_lease_raises_the_mean_only_a_little(void)
{
	UsualTime usual = {10, 63};

	straggler_note_unfinished(&usual, 1, 1, 5);
	CHECK_EQUAL(usual.per_cost, 10);
	straggler_note_unfinished(&usual, 1e9, 1, 5);
	CHECK_EQUAL(usual.per_cost, 10 + 30.0 / 64);
}

static void
a_taker_is_neither_slow_nor_doubted(void)
{
	CHECK(straggler_may_take(0, 50));
	CHECK(!straggler_may_take(0, 49.9));
	CHECK(straggler_may_take(after_a_job_of(0, 14.9), 50));
	CHECK(!straggler_may_take(after_a_job_of(0, 15.1), 100));
}

static void
one_stall_does_not_make_a_node_slow_but_two_do(void)
{
	Slowness once = after_a_job_of(after_a_job_of(0, 10), 1e9);

	CHECK(straggler_may_take(once, 50));
	CHECK(!straggler_may_take(after_a_job_of(once, 1e9), 50));
}

static void
an_unfinished_lease_can_only_show_a_node_to_be_slower(void)
{
	Slowness slow = after_a_job_of(0, 30);

	CHECK_EQUAL(straggler_time_node(slow, &ten_seconds, 0, 1, false), slow);
	CHECK_EQUAL(straggler_time_node(0, &ten_seconds, 5, 1, false), 0);
	CHECK(!straggler_may_take(straggler_time_node(0, &ten_seconds, 30, 1, false), 50));
}

void
straggler_tests(void)
{
	RUN(a_straggler_has_run_for_a_multiple_of_its_cost_times_the_mean);
	RUN(the_mean_follows_the_latest_jobs_of_the_whole_fleet);
	RUN(an_unfinished_lease_raises_the_mean_only_a_little);
	RUN(a_taker_is_neither_slow_nor_doubted);
	RUN(one_stall_does_not_make_a_node_slow_but_two_do);
	RUN(an_unfinished_lease_can_only_show_a_node_to_be_slower);
}
