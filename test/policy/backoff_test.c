/*
 * backoff_test.c
 *     How long a failed job waits.
 */
#include <math.h>

#include "check.h"
#include "policy/backoff.h"

static void
the_delay_doubles_with_each_failure(void)
{
	Policy policy = default_policy();

	CHECK_EQUAL(backoff_delay(&policy, 1, 0), 1);
	CHECK_EQUAL(backoff_delay(&policy, 2, 0), 2);
	CHECK_EQUAL(backoff_delay(&policy, 10, 0), 512);
}

static void
the_delay_is_capped_but_never_below_the_setting(void)
{
	Policy policy = default_policy();

	CHECK_EQUAL(backoff_delay(&policy, INT32_MAX, 0), 1024);
	policy.retry_backoff = 60;
	CHECK_EQUAL(backoff_delay(&policy, 100, 0), 3600);
	policy.retry_backoff = 7200;
	CHECK_EQUAL(backoff_delay(&policy, 100, 0), 7200);
	policy.retry_backoff = 0;
	CHECK_EQUAL(backoff_delay(&policy, 100, 0), 0);
}

static void
jitter_takes_off_up_to_half(void)
{
	Policy policy = default_policy();

	CHECK_EQUAL(backoff_delay(&policy, 4, 0.5), 6);
	CHECK_NEAR(backoff_delay(&policy, 4, nextafter(1, 0)), 4, 1e-9);
}

void
backoff_tests(void)
{
	RUN(the_delay_doubles_with_each_failure);
	RUN(the_delay_is_capped_but_never_below_the_setting);
	RUN(jitter_takes_off_up_to_half);
}
