/*
 * pools.h
 *     The accounts whose nodes are judged together, at each queue.
 */
#ifndef FAIRSCHED_POOLS_H
#define FAIRSCHED_POOLS_H

#include "engine/analytics/name_map.h"
#include "policy/due.h"

/* The nodes of one account at one queue. */
typedef struct Pool
{
	DueRule rule;

	/* In the open slice. */
	bool	 active;
	Activity open;
	DueClaim members; /* the sum of their claims, in the measure being shared out */

	DueSums sums; /* over the closed slices */
} Pool;

typedef struct Pools Pools;

extern Pools *pools_create(void);
extern void	  pools_set_power(Pools *pools, const text *queue, double power);
extern void	  pools_set_max_weight(Pools *pools, const text *account, double max_weight);
extern Pool	 *pools_find(Pools *pools, const text *queue, const text *account);

#endif
