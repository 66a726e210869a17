/*
 * random.c
 *     The Mersenne Twister.
 */
#include "random.h"

#include <math.h>

static void
stir(Random *random, int *at, uint32_t multiplier, uint32_t addend)
{
	uint32_t before = random->words[*at - 1];

	random->words[*at] = (random->words[*at] ^ ((before ^ (before >> 30)) * multiplier)) + addend;
	if (++*at == RANDOM_WORDS)
	{
		random->words[0] = random->words[RANDOM_WORDS - 1];
		*at = 1;
	}
}

Random
random_seeded(uint32_t seed)
{
	Random random = {{19650218}, 0};
	int	   at = 1;

	for (uint32_t i = 1; i < RANDOM_WORDS; i++)
		random.words[i] = 1812433253 * (random.words[i - 1] ^ (random.words[i - 1] >> 30)) + i;
	for (int i = 0; i < RANDOM_WORDS; i++)
		stir(&random, &at, 1664525, seed);
	for (int i = 1; i < RANDOM_WORDS; i++)
		stir(&random, &at, 1566083941, (uint32_t) -at);
	random.words[0] = 0x80000000;
	return random;
}

static uint32_t
next_word(Random *random)
{
	uint32_t *words = random->words;
	int		  at = random->next;
	uint32_t  word = (words[at] & 0x80000000) | (words[(at + 1) % RANDOM_WORDS] & 0x7fffffff);

	word = words[at] = words[(at + 397) % RANDOM_WORDS] ^ (word >> 1) ^ (word & 1 ? 0x9908b0df : 0);
	random->next = (at + 1) % RANDOM_WORDS;

	word ^= word >> 11;
	word ^= (word << 7) & 0x9d2c5680;
	word ^= (word << 15) & 0xefc60000;
	return word ^ (word >> 18);
}

/* Uniform over 0 to bound - 1. */
int
random_below(Random *random, int bound)
{
	int		 spare_bits = 31 - ilogb(bound);
	uint32_t drawn;

	do
		drawn = next_word(random) >> spare_bits;
	while (drawn >= (uint32_t) bound);
	return (int) drawn;
}

/* Uniform over [low, high). */
double
random_between(Random *random, double low, double high)
{
	double upper = next_word(random) >> 5;
	double lower = next_word(random) >> 6;

	return low + (high - low) * ((upper * 0x1p26 + lower) * 0x1p-53);
}

/* Every order of magnitude between the bounds is equally likely. */
double
random_magnitude(Random *random, double low, double high)
{
	return exp(random_between(random, log(low), log(high)));
}
