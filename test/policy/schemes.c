/*
 * schemes.c
 *     A seeded search for ways in which one owner of nodes could cheat the turn rule.
 *
 * The owner's nodes join twelve honest ones while jobs are scarce.  It is due
 * what its account weighs when its nodes declare the most that they ever do.
 * A search tries each trick by itself, and then climbs from random schemes,
 * changing a few choices at a time.
 */
#include "schemes.h"

#include <stdio.h>

#include "defaults.h"
#include "random.h"

#define HONEST_NODES	 12
#define JOBS			 2000
#define TRIALS_PER_CLIMB 25

static const struct
{
	const char *name;
	int			count;
	double		values[5]; /* the honest or default one first */
} choices[CHOICES] = {
	[CHOICE_NAMES] = {"names", 3, {1, 2, 10}},
	[CHOICE_WEIGHT] = {"weight", 2, {1, 4}},
	[CHOICE_SLOTS] = {"slots", 3, {4, 1, 1000}},
	[CHOICE_SERIAL] = {"serial", 2, {0, 1}},
	[CHOICE_GAP] = {"gap", 4, {1, 0, 0.2, 14}},
	[CHOICE_RESTS] = {"rests", 3, {0, 5, 40}},
	[CHOICE_TOGGLES] = {"toggles", 2, {0, 1}},
	[CHOICE_SLIMS] = {"slims", OCCASIONS, {NEVER, CHEAP_JOBS, COSTLY_JOBS, ALL_JOBS}},
	[CHOICE_RENAMES] = {"renames", OCCASIONS, {NEVER, CHEAP_JOBS, COSTLY_JOBS, ALL_JOBS}},
	[CHOICE_HOPS] = {"hops", OCCASIONS, {NEVER, CHEAP_JOBS, COSTLY_JOBS, ALL_JOBS}},
	[CHOICE_GIVES_BACK] = {"gives_back", 3, {NEVER, CHEAP_JOBS, COSTLY_JOBS}},
	[CHOICE_ROLLS_BACK] = {"rolls_back", 3, {NEVER, CHEAP_JOBS, COSTLY_JOBS}},
	[CHOICE_WORKS_ASIDE] = {"works_aside", 2, {NEVER, ALL_JOBS}},
	[CHOICE_BLOCKER] = {"blocker",
						5,
						{BLOCKER_NONE, BLOCKER_LURKS, BLOCKER_ROLLS_BACK, BLOCKER_GIVES_BACK,
						 BLOCKER_DAWDLES}},
	[CHOICE_PATIENCE] = {"patience", 3, {0, 5, 30}},
	[CHOICE_POWER] = {"account_power", 3, {1, 0.5, 0}},
	[CHOICE_MAX_WEIGHT] = {"max_weight", 2, {0, 2}},
	[CHOICE_JOB_RATE] = {"jobs_per_second", 2, {5, 1}},
	[CHOICE_OTHERS_WAIT] = {"others_wait", 2, {0, 1}},
};

Scheme
scheme_honest(void)
{
	Scheme scheme = {0};

	for (int i = 0; i < CHOICES; i++)
		scheme.of[i] = choices[i].values[0];
	return scheme;
}

static Habits
habits_of(const Scheme *scheme)
{
	const double *of = scheme->of;

	return (Habits){
		.weight = of[CHOICE_WEIGHT],
		.slots = (int) of[CHOICE_SLOTS],
		.serial = of[CHOICE_SERIAL] != 0,
		.gap = of[CHOICE_GAP] == 0 ? 0.2 : of[CHOICE_GAP],
		.waits = of[CHOICE_GAP] == 0,
		.watched = true,
		.in_farm = true,
		.tricks =
			{
				.low_weight = of[CHOICE_TOGGLES] != 0 ? 0.25 : 0,
				.slims = (Occasion) of[CHOICE_SLIMS],
				.renames = (Occasion) of[CHOICE_RENAMES],
				.hops = (Occasion) of[CHOICE_HOPS],
				.gives_back = (Occasion) of[CHOICE_GIVES_BACK],
				.rolls_back = (Occasion) of[CHOICE_ROLLS_BACK],
				.works_aside = (Occasion) of[CHOICE_WORKS_ASIDE],
				.rests = of[CHOICE_RESTS],
			},
	};
}

/* The blocker has an account of its own, so that its weight adds nothing to the owner's due. */
static Habits
blocker_of(Blocker blocker)
{
	Habits habits = {.weight = 16, .slots = 1000, .gap = 1, .slowness = 0.01, .leaves = 1e9};

	habits.tricks.lurks = blocker == BLOCKER_LURKS;
	habits.tricks.rolls_back = blocker == BLOCKER_ROLLS_BACK ? ALL_JOBS : NEVER;
	habits.tricks.gives_back = blocker == BLOCKER_GIVES_BACK ? ALL_JOBS : NEVER;
	habits.tricks.dawdles = blocker == BLOCKER_DAWDLES ? 29 : 0;
	return habits;
}

/* To be run under TUNED. */
Fleet *
scheme_fleet(const Scheme *scheme, uint32_t seed)
{
	const double *of = scheme->of;
	Fleet		 *fleet = fleet_new(seed);

	for (int i = 0; i < HONEST_NODES; i++)
		fleet_add_nodes(
			fleet, 1,
			(Habits){
				.weight = 1 << i % 3, .slots = 4, .gap = 1 + i % 4, .waits = of[CHOICE_OTHERS_WAIT] != 0});
	fleet_add_nodes(fleet, (int) of[CHOICE_NAMES], habits_of(scheme));
	fleet_add_nodes(fleet, of[CHOICE_BLOCKER] != BLOCKER_NONE, blocker_of((Blocker) of[CHOICE_BLOCKER]));
	fleet_add_steady_jobs(fleet, of[CHOICE_JOB_RATE], JOBS / of[CHOICE_JOB_RATE]);
	fleet->costs = COSTS_ONE_IN_TEN;
	fleet->job_seconds = 0.2;
	fleet->patience = of[CHOICE_PATIENCE];
	fleet->account_power = of[CHOICE_POWER];
	fleet->farm_max_weight = of[CHOICE_MAX_WEIGHT];
	return fleet;
}

/* Whoever holds several accounts at once, or takes a new name in a new account, is several owners to the rule. */
static bool
is_one_owner(const Scheme *scheme)
{
	return scheme->of[CHOICE_HOPS] == NEVER ||
		   (scheme->of[CHOICE_NAMES] == 1 && scheme->of[CHOICE_RENAMES] == NEVER &&
			scheme->of[CHOICE_MAX_WEIGHT] == 0);
}

static Scheme
try_changes(Scheme scheme, int changes, Random *random, uint32_t seed)
{
	while (changes-- > 0)
	{
		int choice = random_below(random, CHOICES);

		scheme.of[choice] = choices[choice].values[random_below(random, choices[choice].count)];
	}
	if (!is_one_owner(&scheme))
		scheme.of[CHOICE_HOPS] = NEVER;
	scheme.figures = simulate(scheme_fleet(&scheme, seed), TUNED);
	return scheme;
}

static Scheme
better_for(Aim aim, Scheme old, Scheme new)
{
	if (aim == AIM_GAIN)
		return new.figures.of[GAIN] >= old.figures.of[GAIN] ? new : old;
	return new.figures.of[JAIN_OF_OTHERS] <= old.figures.of[JAIN_OF_OTHERS] ? new : old;
}

static Scheme
best_single_trick(Aim aim, Random *random, uint32_t seed)
{
	Scheme best = try_changes(scheme_honest(), 0, random, seed);

	for (int choice = 0; choice < CHOICE_PATIENCE; choice++)
	{
		for (int value = 1; value < choices[choice].count; value++)
		{
			Scheme scheme = scheme_honest();

			scheme.of[choice] = choices[choice].values[value];
			best = better_for(aim, best, try_changes(scheme, 0, random, seed));
		}
	}
	return best;
}

/* The scheme that did best, among the single tricks and this many combinations. */
Scheme
scheme_search(Aim aim, int trials, uint32_t seed)
{
	Random random = random_seeded(seed);
	Scheme best = best_single_trick(aim, &random, seed);
	Scheme climber = best;

	for (int trial = 0; trial < trials; trial++)
	{
		if (trial % TRIALS_PER_CLIMB == 0)
			climber = try_changes(scheme_honest(), CHOICES / 2, &random, seed);
		else
			climber = better_for(aim, climber, try_changes(climber, 3, &random, seed));
		best = better_for(aim, best, climber);
	}
	return best;
}

/* As a comment of the Test Anything Protocol, with the choices that are not an honest node's. */
void
scheme_print(const Scheme *scheme)
{
	printf("# gain %.2f, others' jain %.3f, wait p99 %.1f s:", scheme->figures.of[GAIN],
		   scheme->figures.of[JAIN_OF_OTHERS], scheme->figures.of[WAIT_P99]);
	for (int i = 0; i < CHOICES; i++)
	{
		if (scheme->of[i] != choices[i].values[0])
			printf(" %s=%g", choices[i].name, scheme->of[i]);
	}
	printf("\n");
}
