/*
 * figures.c
 *     Prints each simulated fleet's figures as mean and standard deviation over seeds.
 *
 * The manual's figures and the tolerances in fleet_figures.h come from here.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "defaults.h"
#include "fleets.h"

static const struct
{
	const char *heading;
	int			decimals;
} columns[] = {
	[JAIN] = {"jain", 4},		  [GREEDY] = {"greedy/due", 3}, [WATCHED] = {"watched/due", 3},
	[STARVED] = {"starved", 1},	  [DONE] = {"done", 1},			[WAIT_P50] = {"wait p50", 3},
	[WAIT_P99] = {"wait p99", 3},
};

static void
print_row(const char *name, Strategy strategy, int seeds)
{
	Policy	policy = default_policy();
	Figures mean = {0};
	Figures squares = {0};

	policy.strategy = strategy;
	for (int seed = 1; seed <= seeds; seed++)
	{
		Figures run = simulate(fleet_named(name), &policy, seed);

		for (int i = 0; i < FIGURES; i++)
		{
			double off = run.of[i] - mean.of[i];

			mean.of[i] += off / seed;
			squares.of[i] += off * (run.of[i] - mean.of[i]);
		}
	}

	printf("%-19s%-11s", name, strategy == STRATEGY_BALANCED ? "balanced" : "first_come");
	for (int i = 0; i < lengthof(columns); i++)
		printf(" %8.*f %-6.*f", columns[i].decimals, mean.of[i], columns[i].decimals,
			   sqrt(squares.of[i] / fmax(seeds - 1, 1)));
	printf("\n");
}

int
main(int argc, char **argv)
{
	int seeds = argc == 2 ? (int) strtol(argv[1], NULL, 10) : 0;

	if (seeds < 1)
	{
		(void) fprintf(stderr, "usage: %s SEEDS\n", argv[0]);
		return EXIT_FAILURE;
	}

	printf("%-19s%-11s", "fleet", "strategy");
	for (int i = 0; i < lengthof(columns); i++)
		printf("    %-12s", columns[i].heading);
	printf("\n");
	for (int i = 0; fleet_name(i) != NULL; i++)
	{
		print_row(fleet_name(i), STRATEGY_FIRST_COME, seeds);
		print_row(fleet_name(i), STRATEGY_BALANCED, seeds);
	}
	return EXIT_SUCCESS;
}
