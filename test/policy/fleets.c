/*
 * fleets.c
 *     The fleets that the turn rule is tried on, each a different way to be unfair.
 */
#include "fleets.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "defaults.h"
#include "random.h"

#define NODE_SEED	 7
#define ARRIVAL_SEED 3
#define GREEDY_NODES 5

static Fleet fleet;

static void
add_node(Habits habits)
{
	assert(fleet.node_count < MAX_NODES);
	fleet.nodes[fleet.node_count++] = habits;
}

static void
add_jobs(int count, double at)
{
	assert(fleet.job_count + count <= MAX_JOBS);
	while (count-- > 0)
		fleet.arrivals[fleet.job_count++] = at;
}

/* Jobs arrive at random from the end of the warm-up to the end of the run. */
static void
steady_jobs(double per_second, double duration)
{
	Random random = random_seeded(ARRIVAL_SEED);
	double at = fleet.warm_up;

	fleet.duration = duration;
	while (at < duration)
	{
		add_jobs(1, at);
		at -= log(1 - random_between(&random, 0, 1)) / per_second;
	}
}

/*
 * Five greedy nodes, then modest ones of weight 1, 2 or 4 that ask every 1 to
 * 5 seconds.  These have `slots` slots; 1, 2 or 4 if that is 0.
 */
static void
mixed_nodes(int count, double greedy_gap, int slots)
{
	static const double weights[] = {1, 1, 2, 4};
	Random				random = random_seeded(NODE_SEED);

	while (fleet.node_count < GREEDY_NODES)
		add_node((Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = greedy_gap});
	while (fleet.node_count < count)
	{
		Habits habits = {.weight = weights[random_below(&random, lengthof(weights))]};

		habits.slots = (slots == 0 ? 1 : slots) << random_below(&random, slots == 0 ? 3 : 1);
		habits.gap = random_between(&random, 1, 5);
		add_node(habits);
	}
}

static void
quick_fleet(double duration)
{
	Random random = random_seeded(NODE_SEED);

	for (int i = 0; i < 3; i++)
		add_node((Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = 0.005, .serial = true});
	for (int i = 0; i < 30; i++)
		add_node((Habits){
			.weight = 1 << i % 3, .slots = 2, .gap = random_between(&random, 0.1, 0.3), .serial = true});
	steady_jobs(100, duration);
	fleet.job_seconds = 0.001;
}

static void
quick_for_25_seconds(void)
{
	quick_fleet(25);
}

static void
quick_for_12_seconds(void)
{
	quick_fleet(12);
}

static void
scarce(void)
{
	mixed_nodes(200, 0.05, 0);
	steady_jobs(20, 600);
}

static void
one_job_a_minute(void)
{
	mixed_nodes(200, 0.5, 0);
	steady_jobs(1.0 / 60, 14400);
}

static void
lone_node(void)
{
	add_node((Habits){.weight = 1, .slots = 4, .gap = 1});
	steady_jobs(2, 600);
}

static void
trio(void)
{
	add_node((Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = 0.05});
	add_node((Habits){.weight = 2, .slots = 4, .gap = 1});
	add_node((Habits){.weight = 4, .slots = 4, .gap = 2});
	steady_jobs(2, 600);
}

static void
with_slow_pollers(int count, int slow, double gap)
{
	mixed_nodes(count, 0.5, 0);
	for (int i = count - slow; i < count; i++)
	{
		fleet.nodes[i].gap = gap;
		fleet.nodes[i].watched = true;
	}
}

static void
minute_pollers(void)
{
	with_slow_pollers(50, 5, 60);
	steady_jobs(0.1, 7200);
}

static void
ten_minute_pollers(void)
{
	with_slow_pollers(50, 5, 600);
	steady_jobs(1, 3600);
}

static void
half_poll_slowly(void)
{
	with_slow_pollers(100, 50, 200);
	steady_jobs(0.3, 5000);
}

static void
long_backoff(void)
{
	mixed_nodes(100, 0.5, 0);
	for (int i = GREEDY_NODES; i < fleet.node_count; i++)
		fleet.nodes[i].backs_off_to = 600;
	steady_jobs(0.3, 5000);
}

static void
all_wait(void)
{
	mixed_nodes(200, 0.05, 0);
	for (int i = 0; i < fleet.node_count; i++)
		fleet.nodes[i].waits = true;
	steady_jobs(20, 300);
}

static void
overstated_slots(void)
{
	mixed_nodes(200, 0.05, 4);
	for (int i = GREEDY_NODES; i < fleet.node_count; i++)
		fleet.nodes[i].serial = true;
	steady_jobs(60, 200);
}

static void
fresh_names(void)
{
	scarce();
	for (int i = 0; i < GREEDY_NODES; i++)
		fleet.nodes[i].renames = true;
}

static void
heavy_tail(void)
{
	mixed_nodes(50, 0.2, 0);
	steady_jobs(20, 2000);
	fleet.job_seconds = 0.2;
	fleet.heavy_tail = true;
}

static void
hour_long_jobs(void)
{
	mixed_nodes(50, 0.5, 0);
	steady_jobs(0.012, 43200);
	fleet.job_seconds = 3600;
}

static void
server_and_phones(void)
{
	add_node((Habits){.weight = 16, .slots = 32, .gap = 0.5, .watched = true});
	for (int i = 0; i < 400; i++)
		add_node((Habits){.weight = 0.25, .slots = 1, .gap = 3});
	steady_jobs(10, 600);
}

static void
half_die(void)
{
	mixed_nodes(200, 0.05, 0);
	for (int i = 100; i < fleet.node_count; i++)
		fleet.nodes[i].leaves = 100;
	steady_jobs(20, 200);
}

static void
trio_and_ghost(void)
{
	trio();
	add_node((Habits){.weight = 16, .slots = 1000, .gap = 100, .leaves = 250});
}

static void
visitors(void)
{
	mixed_nodes(10, 0.05, 0);
	for (int second = 0; second < 3000; second++)
		add_node((Habits){.weight = 4, .slots = 4, .gap = 1, .joins = second, .leaves = second + 0.8});
	steady_jobs(0.1, 3000);
}

static void
bursts_for(int slots)
{
	mixed_nodes(200, 0.05, slots);
	for (int burst = 1; burst <= 10; burst++)
		add_jobs(300, 30 * burst);
	fleet.duration = 330;
	fleet.job_seconds = 10;
}

static void
bursts(void)
{
	bursts_for(0);
}

static void
bursts_one_slot(void)
{
	bursts_for(1);
}

static void
flood_then_scarce(void)
{
	mixed_nodes(200, 0.05, 0);
	add_jobs(40000, 0);
	fleet.warm_up = 100;
	steady_jobs(20, 700);
}

static void
saturated(void)
{
	mixed_nodes(200, 0.05, 0);
	add_jobs(60000, 0);
	fleet.warm_up = 10;
	fleet.duration = 60;
}

static const struct
{
	const char *name;
	void (*build)(void);
} fleets[] = {
	{"quick, 25 s", quick_for_25_seconds},
	{"quick, 12 s", quick_for_12_seconds},
	{"scarce", scarce},
	{"one job a minute", one_job_a_minute},
	{"lone node", lone_node},
	{"trio", trio},
	{"1-minute pollers", minute_pollers},
	{"10-minute pollers", ten_minute_pollers},
	{"half poll slowly", half_poll_slowly},
	{"long backoff", long_backoff},
	{"all wait", all_wait},
	{"overstated slots", overstated_slots},
	{"fresh names", fresh_names},
	{"heavy tail", heavy_tail},
	{"hour-long jobs", hour_long_jobs},
	{"server and phones", server_and_phones},
	{"half die", half_die},
	{"trio and a ghost", trio_and_ghost},
	{"one-time visitors", visitors},
	{"bursts", bursts},
	{"bursts, one slot", bursts_one_slot},
	{"flood, then scarce", flood_then_scarce},
	{"saturated", saturated},
};

const char *
fleet_name(int index)
{
	return index < lengthof(fleets) ? fleets[index].name : NULL;
}

Fleet *
fleet_named(const char *name)
{
	memset(&fleet, 0, sizeof(fleet));
	fleet.job_seconds = 1;
	for (int i = 0; i < lengthof(fleets); i++)
	{
		if (strcmp(fleets[i].name, name) == 0)
			fleets[i].build();
	}
	assert(fleet.node_count > 0);
	return &fleet;
}
