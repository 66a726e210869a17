/*
 * scenarios.c
 *     The fleets that the turn rule is tried on, each a different way to be unfair.
 */
#include "scenarios.h"

#include <assert.h>
#include <string.h>

#include "defaults.h"
#include "random.h"

/* The greedy nodes among 195 of one slot. */
static void
add_small_nodes(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.5, 1);
}

/* One account has all these names, beside 50 accounts of one node. */
static void
make_farm(Fleet *fleet, int names, double power, Occasion renames)
{
	fleet_add_mixed_nodes(fleet, 50, 0.5, 0);
	fleet_add_nodes(
		fleet, names,
		(Habits){
			.weight = 1, .slots = 4, .gap = 2, .watched = true, .in_farm = true, .tricks.renames = renames});
	fleet_add_steady_jobs(fleet, 5, 600);
	fleet->account_power = power;
}

static void
make_quick(Fleet *fleet, double duration)
{
	Random random = random_seeded(7);

	fleet_add_nodes(fleet, 3, (Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = 0.005, .serial = true});
	for (int i = 0; i < 30; i++)
		fleet_add_nodes(
			fleet, 1,
			(Habits){
				.weight = 1 << i % 3, .slots = 2, .gap = random_between(&random, 0.1, 0.3), .serial = true});
	fleet_add_steady_jobs(fleet, 100, duration);
	fleet->job_seconds = 0.001;
}

static void
add_slow_pollers(Fleet *fleet, int count, int slow, double gap)
{
	fleet_add_mixed_nodes(fleet, count, 0.5, 0);
	for (int i = count - slow; i < count; i++)
	{
		fleet->nodes[i].gap = gap;
		fleet->nodes[i].watched = true;
	}
}

/* A third of the small nodes have each weight.  They poll ten times a second, and jobs are all of a length. */
static void
add_eager_nodes(Fleet *fleet)
{
	fleet_add_nodes(fleet, GREEDY_NODES, (Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = 0.1});
	for (int i = 0; i < 195; i++)
		fleet_add_nodes(fleet, 1, (Habits){.weight = 1 << i % 3, .slots = 1, .gap = 0.1});
	fleet->job_spread = 0.02;
}

static void
scarce(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	fleet_add_steady_jobs(fleet, 20, 600);
}

static void
all_wait(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	fleet_make_all_wait(fleet);
	fleet_add_steady_jobs(fleet, 20, 300);
}

static void
quick_for_25_seconds(Fleet *fleet)
{
	make_quick(fleet, 25);
}

static void
quick_for_12_seconds(Fleet *fleet)
{
	make_quick(fleet, 12);
}

static void
one_job_a_minute(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.5, 0);
	fleet_add_steady_jobs(fleet, 1.0 / 60, 14400);
}

static void
one_job_a_minute_for_a_day(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 1, 0);
	for (int i = 0; i < fleet->node_count; i++)
		fleet->nodes[i].gap *= 3;
	fleet_add_steady_jobs(fleet, 1.0 / 60, 86400);
}

static void
hour_long_jobs(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 50, 0.5, 0);
	fleet_add_steady_jobs(fleet, 0.012, 43200);
	fleet->job_seconds = 3600;
}

static void
lone_node(Fleet *fleet)
{
	fleet_add_nodes(fleet, 1, (Habits){.weight = 1, .slots = 4, .gap = 1});
	fleet_add_steady_jobs(fleet, 2, 600);
}

static void
trio(Fleet *fleet)
{
	fleet_add_nodes(fleet, 1, (Habits){.weight = 1, .slots = GREEDY_SLOTS, .gap = 0.05});
	fleet_add_nodes(fleet, 1, (Habits){.weight = 2, .slots = 4, .gap = 1});
	fleet_add_nodes(fleet, 1, (Habits){.weight = 4, .slots = 4, .gap = 2});
	fleet_add_steady_jobs(fleet, 2, 600);
}

static void
trio_and_ghost(Fleet *fleet)
{
	trio(fleet);
	fleet_add_nodes(fleet, 1, (Habits){.weight = 16, .slots = 1000, .gap = 100, .leaves = 250});
}

static void
minute_pollers(Fleet *fleet)
{
	add_slow_pollers(fleet, 50, 5, 60);
	fleet_add_steady_jobs(fleet, 0.1, 7200);
}

static void
ten_minute_pollers(Fleet *fleet)
{
	add_slow_pollers(fleet, 50, 5, 600);
	fleet_add_steady_jobs(fleet, 1, 3600);
}

static void
half_poll_slowly(Fleet *fleet)
{
	add_slow_pollers(fleet, 100, 50, 200);
	fleet_add_steady_jobs(fleet, 0.3, 5000);
}

static void
long_backoff(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 100, 0.5, 0);
	for (int i = GREEDY_NODES; i < fleet->node_count; i++)
		fleet->nodes[i].backs_off_to = 600;
	fleet_add_steady_jobs(fleet, 0.3, 5000);
}

static void
overstated_slots(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 4);
	for (int i = GREEDY_NODES; i < fleet->node_count; i++)
		fleet->nodes[i].serial = true;
	fleet_add_steady_jobs(fleet, 60, 200);
}

static void
fresh_names(Fleet *fleet)
{
	scarce(fleet);
	for (int i = 0; i < GREEDY_NODES; i++)
		fleet->nodes[i].tricks.renames = ALL_JOBS;
}

static void
heavy_tail(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 50, 0.2, 0);
	fleet_add_steady_jobs(fleet, 20, 2000);
	fleet->job_seconds = 0.2;
	fleet->costs = COSTS_HEAVY_TAIL;
}

static void
server_and_phones(Fleet *fleet)
{
	fleet_add_nodes(fleet, 1, (Habits){.weight = 16, .slots = 32, .gap = 0.5, .watched = true});
	fleet_add_nodes(fleet, 400, (Habits){.weight = 0.25, .slots = 1, .gap = 3});
	fleet_add_steady_jobs(fleet, 10, 600);
}

static void
half_die(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	for (int i = 100; i < fleet->node_count; i++)
		fleet->nodes[i].leaves = 100;
	fleet_add_steady_jobs(fleet, 20, 200);
}

static void
visitors(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 10, 0.05, 0);
	for (int second = 0; second < 3000; second++)
		fleet_add_nodes(fleet, 1,
						(Habits){.weight = 4, .slots = 4, .gap = 1, .joins = second, .leaves = second + 0.8});
	fleet_add_steady_jobs(fleet, 0.1, 3000);
}

static void
lurker(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 50, 0.5, 0);
	fleet_add_nodes(fleet, 1, (Habits){.weight = 16, .slots = 1000, .gap = 1, .tricks.lurks = true});
	fleet_add_steady_jobs(fleet, 20, 600);
}

static void
flood_then_scarce(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	fleet_add_jobs(fleet, 40000, 0);
	fleet->warm_up = 100;
	fleet_add_steady_jobs(fleet, 20, 700);
}

static void
saturated(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	fleet_add_jobs(fleet, 60000, 0);
	fleet->warm_up = 10;
	fleet->duration = 60;
}

static void
steady_overload(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_steady_jobs(fleet, 40, 600);
	fleet->job_seconds = 10;
}

static void
bursts(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 0);
	fleet_add_batches(fleet, 10, 300, 30, 10);
}

static void
bursts_one_slot(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 200, 0.05, 1);
	fleet_add_batches(fleet, 10, 300, 30, 10);
}

static void
frequent_batches(Fleet *fleet)
{
	add_eager_nodes(fleet);
	fleet_add_batches(fleet, 20, 300, 3, 1);
	fleet->patience = 3;
}

static void
frequent_batches_for_waiters(Fleet *fleet)
{
	frequent_batches(fleet);
	fleet_make_all_wait(fleet);
}

static void
larger_batches(Fleet *fleet)
{
	add_eager_nodes(fleet);
	fleet_add_batches(fleet, 6, 1000, 10, 1);
	fleet->patience = 10;
}

static void
short_jobs(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 4, 2000, 60, 1);
}

static void
middling_jobs(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 5, 1000, 120, 10);
}

static void
middling_jobs_with_more_patience(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 5, 1000, 150, 10);
	fleet->patience = 120;
}

static void
many_middling_jobs(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 3, 3000, 120, 10);
}

static void
long_jobs(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 5, 300, 300, 60);
}

static void
long_jobs_with_more_patience(Fleet *fleet)
{
	long_jobs(fleet);
	fleet->patience = 200;
}

static void
batch_after_batch(Fleet *fleet)
{
	add_small_nodes(fleet);
	fleet_add_batches(fleet, 1, 300, 600, 10);
	fleet->next_batch = 300;
}

static void
mixed_speeds(Fleet *fleet)
{
	static const double slowness[] = {0.5, 1, 2, 8};

	add_small_nodes(fleet);
	for (int i = 0; i < fleet->node_count; i++)
		fleet->nodes[i].slowness = i < GREEDY_NODES ? 0.25 : slowness[i % lengthof(slowness)];
	fleet_add_batches(fleet, 10, 600, 120, 10);
}

static void
slot_liars(Fleet *fleet)
{
	middling_jobs(fleet);
	for (int i = 9; i < fleet->node_count; i += 10)
	{
		fleet->nodes[i].slots = 1000;
		fleet->nodes[i].serial = true;
	}
}

static void
capacity_liars(Fleet *fleet)
{
	add_small_nodes(fleet);
	for (int i = 9; i < fleet->node_count; i += 20)
	{
		fleet->nodes[i].weight = 16;
		fleet->nodes[i].watched = true;
	}
	fleet_add_batches(fleet, 10, 300, 30, 10);
}

static void
sitters(Fleet *fleet)
{
	add_small_nodes(fleet);
	for (int i = 0; i < 100; i++)
		fleet_add_nodes(
			fleet, 1,
			(Habits){.weight = 4, .slots = 1, .gap = 1, .slowness = 1e9, .joins = 3 * i, .leaves = 359});
	fleet_add_batches(fleet, 10, 300, 30, 10);
}

static void
twenty_names(Fleet *fleet)
{
	make_farm(fleet, 20, 0, NEVER);
}

static void
twenty_names_at_half_power(Fleet *fleet)
{
	make_farm(fleet, 20, 0.5, NEVER);
}

static void
twenty_names_capped(Fleet *fleet)
{
	make_farm(fleet, 20, 1, NEVER);
	fleet->farm_max_weight = 2;
}

static void
fresh_names_in_one_account(Fleet *fleet)
{
	make_farm(fleet, 200, 0, ALL_JOBS);
}

static void
fresh_accounts(Fleet *fleet)
{
	fleet_add_mixed_nodes(fleet, 50, 0.5, 0);
	fleet_add_nodes(fleet, 1,
					(Habits){.weight = 1,
							 .slots = 4,
							 .gap = 1,
							 .watched = true,
							 .tricks = {.renames = COSTLY_JOBS, .hops = COSTLY_JOBS}});
	fleet_add_steady_jobs(fleet, 20, 1000);
	fleet->job_seconds = 0.2;
	fleet->costs = COSTS_ONE_IN_TEN;
}

static const struct
{
	const char *name;
	void (*build)(Fleet *fleet);
} scenarios[] = {
	{"scarce", scarce},
	{"all wait", all_wait},
	{"quick, 25 s", quick_for_25_seconds},
	{"quick, 12 s", quick_for_12_seconds},
	{"one job a minute", one_job_a_minute},
	{"the same, for a day", one_job_a_minute_for_a_day},
	{"hour-long jobs", hour_long_jobs},
	{"lone node", lone_node},
	{"trio", trio},
	{"trio and a ghost", trio_and_ghost},
	{"1-minute pollers", minute_pollers},
	{"10-minute pollers", ten_minute_pollers},
	{"half poll slowly", half_poll_slowly},
	{"long backoff", long_backoff},
	{"overstated slots", overstated_slots},
	{"fresh names", fresh_names},
	{"heavy tail", heavy_tail},
	{"server and phones", server_and_phones},
	{"half die", half_die},
	{"one-time visitors", visitors},
	{"lurker", lurker},
	{"flood, then scarce", flood_then_scarce},
	{"saturated", saturated},
	{"steady overload", steady_overload},
	{"bursts", bursts},
	{"bursts, one slot", bursts_one_slot},
	{"300 x 1 s", frequent_batches},
	{"300 x 1 s, all wait", frequent_batches_for_waiters},
	{"1000 x 1 s", larger_batches},
	{"2000 x 1 s", short_jobs},
	{"1000 x 10 s", middling_jobs},
	{"1000 x 10 s, patient", middling_jobs_with_more_patience},
	{"3000 x 10 s", many_middling_jobs},
	{"300 x 60 s", long_jobs},
	{"300 x 60 s, patient", long_jobs_with_more_patience},
	{"batch after batch", batch_after_batch},
	{"mixed speeds", mixed_speeds},
	{"slot liars", slot_liars},
	{"capacity liars", capacity_liars},
	{"sitters", sitters},
	{"20 names, power 0", twenty_names},
	{"20 names, power 0.5", twenty_names_at_half_power},
	{"20 names, capped", twenty_names_capped},
	{"200 fresh, power 0", fresh_names_in_one_account},
	{"fresh accounts", fresh_accounts},
};

const char *
scenario_name(int index)
{
	return index < lengthof(scenarios) ? scenarios[index].name : NULL;
}

Fleet *
scenario_named(const char *name, uint32_t seed)
{
	Fleet *fleet = fleet_new(seed);

	for (int i = 0; i < lengthof(scenarios); i++)
	{
		if (strcmp(scenarios[i].name, name) == 0)
			scenarios[i].build(fleet);
	}
	assert(fleet->node_count > 0);
	return fleet;
}
