/*
 * prefetch.h
 *     Asks the processor for memory that will soon be read.
 *
 * In a large fleet nothing about the asking node is in the cache, and much of a
 * refusal is a chain of misses.  Prefetching lets them overlap.  A wrong address
 * does no harm.
 *
 * With 400,000 nodes, one statement makes 14% more refusals a second with it than
 * without, as the median of 60 alternating runs.
 */
#ifndef FAIRSCHED_PREFETCH_H
#define FAIRSCHED_PREFETCH_H

#include <stddef.h>

/* Fetches both ends: all of a small struct, or the way to a large one's pages. */
static inline void
prefetch(const void *address, size_t size)
{
#ifdef __GNUC__
	__builtin_prefetch(address);
	__builtin_prefetch((const char *) address + size - 1);

	/* GCC drops the call to a function that has no other effect. */
	__asm__ __volatile__("");
#endif
}

#endif
