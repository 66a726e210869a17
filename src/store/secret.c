/*
 * secret.c
 *     Numbers that a node cannot predict.
 *
 * pg_strong_random() costs about the same for one number as for many, so they
 * are drawn in bulk.  The postmaster never draws, so no two backends inherit
 * the same ones.
 */
#include "postgres.h"

#include <math.h>

#include "store/secret.h"

uint64
secret_next(void)
{
	static uint64 pool[1024];
	static int	  left;

	if (left == 0)
	{
		if (!pg_strong_random(pool, sizeof(pool)))
			ereport(ERROR, (errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values")));
		left = lengthof(pool);
	}
	return pool[--left];
}

/* Uniform in [0, 1). */
double
secret_chance(void)
{
	return ldexp((double) (secret_next() >> 11), -53);
}
