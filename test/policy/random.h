/*
 * random.h
 *     Seeded random numbers, the same on every platform.
 */
#ifndef FAIRSCHED_TEST_RANDOM_H
#define FAIRSCHED_TEST_RANDOM_H

#include <stdint.h>

#define RANDOM_WORDS 624

typedef struct Random
{
	uint32_t words[RANDOM_WORDS];
	int		 next;
} Random;

extern Random random_seeded(uint32_t seed);
extern int	  random_below(Random *random, int bound);
extern double random_between(Random *random, double low, double high);
extern double random_magnitude(Random *random, double low, double high);

#endif
