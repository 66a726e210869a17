/*
 * search.c
 *     Prints the schemes that gain most, and that do most harm, in several searches.
 */
#include <stdio.h>
#include <stdlib.h>

#include "schemes.h"

#define SEARCHES 8
#define REPEATS	 10

/* The best of many runs is partly a lucky one, so run it again with other seeds. */
static void
print_without_luck(const Scheme *scheme)
{
	double gain = 0;
	double jain = 0;

	for (uint32_t seed = SEARCHES + 1; seed <= SEARCHES + REPEATS; seed++)
	{
		Figures figures = simulate(scheme_fleet(scheme, seed), TUNED);

		gain += figures.of[GAIN] / REPEATS;
		jain += figures.of[JAIN_OF_OTHERS] / REPEATS;
	}
	printf("#   with other seeds: gain %.2f, others' jain %.3f\n", gain, jain);
}

int
main(int argc, char **argv)
{
	int trials = argc == 2 ? (int) strtol(argv[1], NULL, 10) : 0;

	if (trials < 1)
	{
		(void) fprintf(stderr, "usage: %s TRIALS\n", argv[0]);
		return EXIT_FAILURE;
	}

	for (Aim aim = AIM_GAIN; aim <= AIM_HARM; aim++)
	{
		printf("%s\n", aim == AIM_GAIN ? "most gain" : "most harm");
		for (uint32_t seed = 1; seed <= SEARCHES; seed++)
		{
			Scheme best = scheme_search(aim, trials / SEARCHES, seed);

			scheme_print(&best);
			print_without_luck(&best);
		}
	}
	return EXIT_SUCCESS;
}
