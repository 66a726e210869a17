/*
 * fleet.c
 *     Puts a fleet together.
 */
#include "fleet.h"

#include <assert.h>
#include <math.h>

#include "defaults.h"
#include "random.h"

#define NODE_SEED 7

/* The result lasts until the next call.  The seed decides all that is left to chance, but not the nodes. */
Fleet *
fleet_new(uint32_t seed)
{
	static Fleet fleet;

	fleet = (Fleet){.seed = seed, .job_seconds = 1, .job_spread = 0.5, .patience = 30, .account_power = 1};
	return &fleet;
}

void
fleet_add_nodes(Fleet *fleet, int count, Habits habits)
{
	assert(fleet->node_count + count <= MAX_NODES);
	while (count-- > 0)
		fleet->nodes[fleet->node_count++] = habits;
}

/*
 * Five greedy nodes, then modest ones of weight 1, 2 or 4 that ask every 1 to
 * 5 seconds.  These have `slots` slots; 1, 2 or 4 if that is 0.
 */
void
fleet_add_mixed_nodes(Fleet *fleet, int count, double greedy_gap, int slots)
{
	static const double weights[] = {1, 1, 2, 4};
	Random				random = random_seeded(NODE_SEED);

	fleet_add_nodes(fleet, GREEDY_NODES, (Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = greedy_gap});
	while (fleet->node_count < count)
	{
		Habits habits = {.weight = weights[random_below(&random, lengthof(weights))]};

		habits.slots = (slots == 0 ? 1 : slots) << random_below(&random, slots == 0 ? 3 : 1);
		habits.gap = random_between(&random, 1, 5);
		fleet_add_nodes(fleet, 1, habits);
	}
}

void
fleet_make_all_wait(Fleet *fleet)
{
	for (int i = 0; i < fleet->node_count; i++)
		fleet->nodes[i].waits = true;
}

void
fleet_add_jobs(Fleet *fleet, int count, double at)
{
	assert(fleet->job_count + count <= MAX_JOBS);
	while (count-- > 0)
		fleet->arrivals[fleet->job_count++] = at;
}

/* Jobs arrive at random from the end of the warm-up to the end of the run. */
void
fleet_add_steady_jobs(Fleet *fleet, double per_second, double duration)
{
	Random random = random_seeded(fleet->seed + 100);
	double at = fleet->warm_up;

	fleet->duration = duration;
	while (at < duration)
	{
		fleet_add_jobs(fleet, 1, at);
		at -= log(1 - random_between(&random, 0, 1)) / per_second;
	}
}

/* The run starts half a minute before the first batch, and ends as long after the last one's period. */
void
fleet_add_batches(Fleet *fleet, int count, int size, double every, double job_seconds)
{
	for (int batch = 0; batch < count; batch++)
		fleet_add_jobs(fleet, size, 30 + every * batch);
	fleet->duration = 60 + every * count;
	fleet->job_seconds = job_seconds;
}
