/*
 * pools.c
 *     The accounts whose nodes are judged together, at each queue.
 *
 * They are those that have one standing in the line: all of them where
 * account_power is below 1, and elsewhere those with a max_weight.  No history
 * of either is kept, so today's values are used.
 */
#include "postgres.h"

#include "engine/analytics/pools.h"
#include "settings.h"

typedef struct PoolsQueue
{
	double	 power;
	NameMap *pools; /* by account */
} PoolsQueue;

struct Pools
{
	MemoryContext context;
	NameMap		 *queues;
	NameMap		 *max_weights; /* of the accounts that have their own */
};

/* They live in the current memory context. */
Pools *
pools_create(void)
{
	Pools *pools = palloc(sizeof(Pools));

	*pools =
		(Pools){CurrentMemoryContext, name_map_create(sizeof(PoolsQueue)), name_map_create(sizeof(double))};
	return pools;
}

static PoolsQueue *
pools_queue(Pools *pools, const text *name)
{
	PoolsQueue	 *queue = name_map_find(pools->queues, name);
	MemoryContext caller;

	if (queue != NULL)
		return queue;
	caller = MemoryContextSwitchTo(pools->context);
	queue = name_map_add(pools->queues, name, NULL);
	*queue = (PoolsQueue){settings.account_power, name_map_create(sizeof(Pool))};
	MemoryContextSwitchTo(caller);
	return queue;
}

void
pools_set_power(Pools *pools, const text *queue, double power)
{
	pools_queue(pools, queue)->power = power;
}

void
pools_set_max_weight(Pools *pools, const text *account, double max_weight)
{
	if (name_map_find(pools->max_weights, account) == NULL)
		*(double *) name_map_add(pools->max_weights, account, NULL) = max_weight;
}

/* NULL if the account's nodes are judged one by one.  All powers and limits must have been set. */
Pool *
pools_find(Pools *pools, const text *queue_name, const text *account)
{
	PoolsQueue	 *queue = pools_queue(pools, queue_name);
	const double *own = name_map_find(pools->max_weights, account);
	DueRule		  rule = {queue->power, own != NULL ? *own : settings.max_account_weight};
	Pool		 *pool;

	if (rule.power >= 1 && rule.max_weight <= 0)
		return NULL;
	pool = name_map_find(queue->pools, account);
	if (pool == NULL)
	{
		pool = name_map_add(queue->pools, account, NULL);
		*pool = (Pool){.rule = rule};
	}
	return pool;
}
