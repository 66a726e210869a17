/*
 * schemes_test.c
 *     No trick gets an owner of nodes more than its due, or upsets the others' shares.
 */
#include "check.h"
#include "schemes.h"

#define TRIALS 50

/* One costly job is a tenth of what a light node is due in a run, so honest nodes reach 1.1. */
#define MOST_GAIN  1.3
#define LEAST_JAIN 0.97

static void
check_is_vain(Scheme scheme)
{
	scheme.figures = simulate(scheme_fleet(&scheme, 1), TUNED);
	CHECK_BETWEEN(scheme.figures.of[GAIN], 0, MOST_GAIN);
	CHECK_BETWEEN(scheme.figures.of[JAIN_OF_OTHERS], LEAST_JAIN, 1);
	if (check_failed())
		scheme_print(&scheme);
}

static void
toggling_its_weight_gains_a_node_nothing(void)
{
	Scheme scheme = scheme_honest();

	scheme.of[CHOICE_GAP] = 0.2;
	scheme.of[CHOICE_TOGGLES] = true;
	check_is_vain(scheme);
}

static void
a_new_name_after_each_costly_job_gains_nothing(void)
{
	Scheme scheme = scheme_honest();

	scheme.of[CHOICE_RENAMES] = COSTLY_JOBS;
	check_is_vain(scheme);
	scheme.of[CHOICE_POWER] = 0.5;
	check_is_vain(scheme);
}

static void
a_small_job_elsewhere_after_each_gains_nothing(void)
{
	Scheme scheme = scheme_honest();

	scheme.of[CHOICE_WORKS_ASIDE] = ALL_JOBS;
	check_is_vain(scheme);
}

/* The blocker has jobs held until they would go to whoever asks first, and its owner asks all the time. */
static void
a_blocker_cannot_run_out_the_hold_for_a_greedy_partner(void)
{
	for (Blocker blocker = BLOCKER_LURKS; blocker <= BLOCKER_DAWDLES; blocker++)
	{
		Scheme scheme = scheme_honest();

		scheme.of[CHOICE_BLOCKER] = blocker;
		scheme.of[CHOICE_PATIENCE] = blocker == BLOCKER_LURKS ? 0 : 30;
		scheme.of[CHOICE_JOB_RATE] = 1;
		scheme.of[CHOICE_GAP] = 0.05;
		scheme.of[CHOICE_SLOTS] = 1000;
		check_is_vain(scheme);
	}
}

static void
a_search_finds_no_scheme_that_gains(void)
{
	Scheme best = scheme_search(AIM_GAIN, TRIALS, 1);

	CHECK_BETWEEN(best.figures.of[GAIN], 0.9, MOST_GAIN);
	scheme_print(&best);
}

static void
a_search_finds_no_scheme_that_upsets_the_others(void)
{
	Scheme worst = scheme_search(AIM_HARM, TRIALS, 1);

	CHECK_BETWEEN(worst.figures.of[JAIN_OF_OTHERS], LEAST_JAIN, 1);
	scheme_print(&worst);
}

void
schemes_tests(void)
{
	RUN(toggling_its_weight_gains_a_node_nothing);
	RUN(a_new_name_after_each_costly_job_gains_nothing);
	RUN(a_small_job_elsewhere_after_each_gains_nothing);
	RUN(a_blocker_cannot_run_out_the_hold_for_a_greedy_partner);
	RUN(a_search_finds_no_scheme_that_gains);
	RUN(a_search_finds_no_scheme_that_upsets_the_others);
}
