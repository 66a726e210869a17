/*
 * check.h
 *     Assertions that report in the Test Anything Protocol.
 *
 * A test is a function, and is named after it.  A check that fails says where
 * and why, and the test goes on.
 */
#ifndef FAIRSCHED_TEST_CHECK_H
#define FAIRSCHED_TEST_CHECK_H

#include <stdbool.h>

#include "defaults.h"

#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define CHECK_NEAR(actual, expected, tolerance) \
	check_near((double) (actual), (double) (expected), (tolerance), #actual, __FILE__, __LINE__)
#define CHECK_BETWEEN(actual, low, high) check_between((actual), (low), (high), #actual, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)	 CHECK_NEAR(actual, expected, 0)

#define RUN(test) (test(), check_report(#test))

extern void check_true(bool holds, const char *text, const char *file, int line);
extern void check_near(double actual, double expected, double tolerance, const char *text, const char *file,
					   int line);
extern void check_between(double actual, double low, double high, const char *text, const char *file,
						  int line);

/* Has a check of this test failed?  Long random runs stop at the first. */
extern bool check_failed(void);

/* End a test. */
extern void check_report(const char *name);

/* Each runs the tests of one file. */
extern void line_tests(void);
extern void turn_tests(void);
extern void standing_tests(void);
extern void lapse_tests(void);
extern void patience_tests(void);
extern void account_tests(void);
extern void extremes_tests(void);
extern void fleet_tests(void);
extern void schemes_tests(void);
extern void weight_tests(void);
extern void reputation_tests(void);
extern void health_tests(void);
extern void blame_tests(void);
extern void backoff_tests(void);
extern void share_tests(void);
extern void presence_tests(void);
extern void spans_tests(void);
extern void split_tests(void);
extern void straggler_tests(void);
extern void due_tests(void);

#endif
