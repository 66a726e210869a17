/*
 * figures.c
 *     Prints each simulated fleet's figures, as means over seeds.
 *
 * The manual's figures come from here.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "defaults.h"
#include "scenarios.h"
#include "simulation.h"

static const struct
{
	const char *heading;
	int			decimals;
} columns[] = {
	[JAIN] = {"jain", 3},	 [GREEDY] = {"greedy", 2},	   [WATCHED] = {"watched", 2},
	[DONE] = {"done", 0},	 [WAIT_P50] = {"wait p50", 2}, [WAIT_P99] = {"p99", 2},
	[WAIT_MAX] = {"max", 2}, [MAKESPAN] = {"makespan", 1},
};

static void
print_row(const char *name, Rule rule, int seeds)
{
	Figures mean = {0};
	double	least_fair = 1;

	for (int seed = 1; seed <= seeds; seed++)
	{
		Figures run = simulate(scenario_named(name, seed), rule);

		for (int i = 0; i < FIGURES; i++)
			mean.of[i] += run.of[i] / seeds;
		least_fair = fmin(least_fair, run.of[JAIN]);
	}

	printf("%-21s%-11s%9.3f", name, rule_name(rule), least_fair);
	for (int i = 0; i < lengthof(columns); i++)
		printf("%9.*f", columns[i].decimals, mean.of[i]);
	printf("\n");
}

int
main(int argc, char **argv)
{
	int seeds = argc == 3 ? (int) strtol(argv[1], NULL, 10) : 0;

	if (seeds < 1)
	{
		(void) fprintf(stderr, "usage: %s SEEDS PART_OF_A_NAME\n", argv[0]);
		return EXIT_FAILURE;
	}

	printf("%-21s%-11s%9s", "fleet", "rule", "min jain");
	for (int i = 0; i < lengthof(columns); i++)
		printf("%9s", columns[i].heading);
	printf("\n");
	for (int i = 0; scenario_name(i) != NULL; i++)
	{
		if (strstr(scenario_name(i), argv[2]) == NULL)
			continue;
		print_row(scenario_name(i), FIRST_COME, seeds);
		print_row(scenario_name(i), DEFAULT, seeds);
		print_row(scenario_name(i), TUNED, seeds);
	}
	return EXIT_SUCCESS;
}
