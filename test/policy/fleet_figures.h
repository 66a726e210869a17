/*
 * fleet_figures.h
 *     What the simulated fleets should come to.
 *
 * Each reference is one run of a separate implementation of the turn rule, with
 * a sorted list for a line.  Each deviation is that of our own runs over 30
 * seeds, from "make figures SEEDS=30".  The columns are those of enum Figure.
 *
 * "all wait" has no first_come row: the reference wakes the node that has gone
 * longest without a job, and we wake the one whose request is oldest.
 */
#ifndef FAIRSCHED_TEST_FLEET_FIGURES_H
#define FAIRSCHED_TEST_FLEET_FIGURES_H

#include "simulation.h"

#define BALANCED   STRATEGY_BALANCED
#define FIRST_COME STRATEGY_FIRST_COME

typedef struct Expected
{
	const char *fleet;
	Strategy	strategy;
	double		reference[WAIT_P99 + 1];
	double		deviation[WAIT_P99 + 1];
} Expected;

/* One unit in the last place of a reference. */
static const double rounding[] = {0.001, 0.01, 0.01, 1, 1, 0.01, 0.01};

/* clang-format off */
static const Expected expected_figures[] = {
	{"quick, 25 s", FIRST_COME, {0.119, 19.36, 0, 0, 2511, 0.00, 0.00},
		{0.0016, 0.195, 0, 0, 0, 0, 0}},
	{"quick, 25 s", BALANCED, {1.000, 0.99, 0, 0, 2504, 0.10, 0.18},
		{0.0001, 0.017, 0, 0, 1.6, 0.002, 0.004}},
	{"quick, 12 s", FIRST_COME, {0.119, 19.53, 0, 0, 1210, 0.00, 0.00},
		{0.0024, 0.293, 0, 0.2, 0, 0, 0}},
	{"quick, 12 s", BALANCED, {0.998, 0.97, 0, 0, 1204, 0.11, 0.18},
		{0.0004, 0.032, 0, 0, 1.7, 0.002, 0.005}},
	{"scarce", FIRST_COME, {0.056, 43.34, 0, 0, 11911, 0.00, 0.02},
		{0.0007, 0.356, 0, 0, 2, 0, 0}},
	{"scarce", BALANCED, {1.000, 1.00, 0, 0, 11878, 1.49, 2.17},
		{0, 0.012, 0, 0, 4.5, 0.019, 0.077}},
	{"one job a minute", FIRST_COME, {0.433, 5.70, 0, 78, 228, 0.01, 0.04},
		{0.0292, 1.369, 0, 3.9, 0, 0.001, 0.009}},
	{"one job a minute", BALANCED, {0.848, 1.58, 0, 11, 228, 1.34, 4.16},
		{0.0047, 0.12, 0, 0, 0, 0.09, 0.275}},
	{"lone node", FIRST_COME, {1.000, 0, 0, 0, 1209, 0.38, 1.20},
		{0, 0, 0, 0, 0.6, 0.016, 0.194}},
	{"lone node", BALANCED, {1.000, 0, 0, 0, 1209, 0.38, 1.20},
		{0, 0, 0, 0, 0.6, 0.016, 0.194}},
	{"trio", FIRST_COME, {0.346, 6.70, 0, 0, 1210, 0.02, 0.06},
		{0.0018, 0.04, 0, 0, 0.2, 0.001, 0.001}},
	{"trio", BALANCED, {1.000, 1.02, 0, 0, 1208, 0.40, 1.76},
		{0.0002, 0.01, 0, 0, 0.7, 0.017, 0.056}},
	{"1-minute pollers", FIRST_COME, {0.330, 7.89, 0.09, 3, 763, 0.03, 0.17},
		{0.0133, 0.31, 0.03, 1.1, 0, 0.001, 0.011}},
	{"1-minute pollers", BALANCED, {0.998, 1.03, 0.90, 0, 763, 2.02, 18.19},
		{0.0002, 0.013, 0.02, 0, 0.8, 0.161, 0.722}},
	{"10-minute pollers", FIRST_COME, {0.305, 8.56, 0.01, 3, 3644, 0.03, 0.16},
		{0.0075, 0.179, 0.006, 1, 0.3, 0.001, 0.005}},
	{"10-minute pollers", BALANCED, {0.958, 1.05, 0.37, 0, 3644, 2.35, 13.08},
		{0.0054, 0.003, 0.041, 0, 3.1, 0.611, 0.482}},
	{"half poll slowly", FIRST_COME, {0.182, 13.74, 0.02, 38, 1524, 0.03, 0.16},
		{0.007, 0.4, 0.005, 2.9, 0, 0.001, 0.007}},
	{"half poll slowly", BALANCED, {0.993, 1.06, 0.91, 0, 1520, 6.41, 17.30},
		{0.001, 0.014, 0.005, 0, 1, 0.281, 0.644}},
	{"long backoff", FIRST_COME, {0.052, 34.84, 0, 67, 1524, 0.06, 0.30},
		{0.0004, 0.145, 0, 4.5, 0, 0.002, 0.01}},
	{"long backoff", BALANCED, {0.988, 1.18, 0, 0, 1521, 8.83, 22.20},
		{0.0021, 0.027, 0, 0, 1.2, 0.263, 0.649}},
	{"all wait", BALANCED, {0.999, 1.07, 0, 0, 6025, 0.00, 0.00},
		{0.0001, 0.015, 0, 0, 2.3, 0, 0}},
	{"overstated slots", FIRST_COME, {0.048, 49.71, 0, 0, 11863, 0.00, 0.02},
		{0.0006, 0.352, 0, 0, 2.3, 0, 0.001}},
	{"overstated slots", BALANCED, {0.999, 1.06, 0, 0, 11796, 1.10, 1.94},
		{0.0001, 0.013, 0, 0, 9.1, 0.017, 0.096}},
	{"fresh names", FIRST_COME, {0.056, 43.34, 0, 0, 11911, 0.00, 0.02},
		{0.0007, 0.356, 0, 0, 2, 0, 0}},
	{"fresh names", BALANCED, {1.000, 1.00, 0, 0, 11878, 1.47, 2.18},
		{0, 0.012, 0, 0, 4.1, 0.023, 0.076}},
	{"heavy tail", FIRST_COME, {0.197, 12.24, 0, 0, 39966, 0.01, 0.08},
		{0.0048, 0.201, 0, 0, 1.7, 0, 0.001}},
	{"heavy tail", BALANCED, {0.999, 0.99, 0, 0, 39947, 1.02, 1.77},
		{0.0007, 0.021, 0, 0, 6, 0.014, 0.028}},
	{"hour-long jobs", FIRST_COME, {0.283, 9.09, 0, 0, 484, 0.03, 0.18},
		{0.0171, 0.398, 0, 0.2, 3.4, 0.002, 0.012}},
	{"hour-long jobs", BALANCED, {0.947, 1.41, 0, 0, 477, 1.34, 4.60},
		{0.0028, 0.044, 0, 0, 2.7, 0.063, 0.203}},
	{"server and phones", FIRST_COME, {0.942, 0, 0.12, 0, 6036, 0.01, 0.04},
		{0.0039, 0, 0.013, 0, 1.3, 0, 0.001}},
	{"server and phones", BALANCED, {1.000, 0, 1.03, 0, 6017, 1.37, 2.05},
		{0, 0, 0.001, 0, 2.1, 0.014, 0.033}},
	{"half die", FIRST_COME, {0.077, 26.85, 0, 0, 4007, 0.00, 0.02},
		{0.0015, 0.319, 0, 0.5, 1.9, 0, 0.001}},
	{"half die", BALANCED, {0.999, 1.01, 0, 0, 3998, 1.40, 4.48},
		{0.0002, 0.029, 0, 0, 3.8, 0.025, 0.211}},
	{"trio and a ghost", FIRST_COME, {0.343, 6.77, 0, 0, 1210, 0.02, 0.06},
		{0.0018, 0.041, 0, 0, 0.3, 0.001, 0.001}},
	{"trio and a ghost", BALANCED, {0.982, 1.27, 0, 0, 1208, 0.47, 13.76},
		{0.0082, 0.071, 0, 0, 0.8, 0.025, 1.199}},
	{"one-time visitors", FIRST_COME, {0.516, 2.72, 0, 1, 296, 0.01, 0.03},
		{0.0093, 0.028, 0, 1.3, 0.4, 0.001, 0.002}},
	{"one-time visitors", BALANCED, {1.000, 1.00, 0, 0, 296, 9.07, 30.02},
		{0, 0.002, 0, 0, 0, 1.755, 0.005}},
	{"bursts", FIRST_COME, {0.026, 70.59, 0, 165, 3000, 0.02, 0.05},
		{0.0002, 0.375, 0, 5.8, 0, 0.003, 0.003}},
	{"bursts", BALANCED, {0.925, 1.44, 0, 0, 3000, 2.00, 6.57},
		{0.0013, 0.025, 0, 0, 0, 0.048, 0.126}},
	{"bursts, one slot", FIRST_COME, {0.025, 75.64, 0, 168, 3000, 0.03, 0.05},
		{0.0001, 0.165, 0, 5.7, 0, 0.003, 0.002}},
	{"bursts, one slot", BALANCED, {0.128, 26.74, 0, 0, 3000, 1.03, 4.54},
		{0, 0, 0, 0, 0, 0.021, 0.083}},
	{"flood, then scarce", FIRST_COME, {0.056, 43.03, 0, 0, 11908, 0.00, 0.02},
		{0.0007, 0.323, 0, 0, 2.3, 0, 0}},
	{"flood, then scarce", BALANCED, {1.000, 0.95, 0, 0, 11882, 1.44, 2.10},
		{0.0001, 0.03, 0, 0, 4.8, 0.016, 0.07}},
	{"saturated", FIRST_COME, {0.098, 30.13, 0, 0, 38355, 34.97, 59.50},
		{0.0003, 0.062, 0, 0, 52.1, 0.033, 0.019}},
	{"saturated", BALANCED, {0.098, 30.13, 0, 0, 38355, 34.97, 59.50},
		{0.0003, 0.062, 0, 0, 52.1, 0.033, 0.019}},
};
/* clang-format on */

#endif
