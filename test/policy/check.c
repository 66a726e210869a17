/*
 * check.c
 *     Runs every test of the policy, and prints the results.
 */
#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int	tests_run;
static int	tests_failed;
static bool failing;

void
check_true(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	printf("# %s:%d: %s is false\n", file, line, text);
	failing = true;
}

void
check_near(double actual, double expected, double tolerance, const char *text, const char *file, int line)
{
	if (actual == expected || fabs(actual - expected) <= tolerance)
		return;
	printf("# %s:%d: %s is %.15g, not within %g of %.15g\n", file, line, text, actual, tolerance, expected);
	failing = true;
}

void
check_between(double actual, double low, double high, const char *text, const char *file, int line)
{
	if (actual >= low && actual <= high)
		return;
	printf("# %s:%d: %s is %.15g, not between %g and %g\n", file, line, text, actual, low, high);
	failing = true;
}

bool
check_failed(void)
{
	return failing;
}

void
check_report(const char *name)
{
	printf("%s %d - ", failing ? "not ok" : "ok", ++tests_run);
	for (; *name != '\0'; name++)
		putchar(*name == '_' ? ' ' : *name);
	putchar('\n');

	/* A sanitizer may end the process in the next test. */
	(void) fflush(stdout);
	tests_failed += failing;
	failing = false;
}

int
main(void)
{
	line_tests();
	turn_tests();
	standing_tests();
	lapse_tests();
	patience_tests();
	account_tests();
	extremes_tests();
	weight_tests();
	reputation_tests();
	health_tests();
	blame_tests();
	backoff_tests();
	share_tests();
	presence_tests();
	spans_tests();
	split_tests();
	straggler_tests();
	due_tests();
	fleet_tests();
	schemes_tests();

	printf("1..%d\n", tests_run);
	return tests_failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
