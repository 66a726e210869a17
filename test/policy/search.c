/*
 * search.c
 *     Prints the schemes that gain most, and that do most harm, in several searches.
 */
#include <stdio.h>
#include <stdlib.h>

#include "schemes.h"

#define SEARCHES 8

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
		}
	}
	return EXIT_SUCCESS;
}
