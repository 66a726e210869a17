/*
 * due_test.c
 *     The water level and the best-served tenth, against slower ways of finding them.
 */
#include "policy/due.h"

#include <math.h>
#include <string.h>

#include "check.h"
#include "random.h"

#define MAX_NODES 60
#define TRIALS	  2000

/* Small whole numbers make ties and zeros; the others lie far apart. */
static double
amount(Random *random, bool whole)
{
	return whole ? random_below(random, 4) : random_magnitude(random, 1e-3, 1e3);
}

static void
dues_at_the_level_add_up_to_the_work(void)
{
	Random random = random_seeded(1);

	for (int trial = 0; trial < TRIALS && !check_failed(); trial++)
	{
		DueClaim claims[MAX_NODES];
		DueClaim scratch[MAX_NODES];
		int		 count = random_below(&random, MAX_NODES + 1);
		double	 work = 0;
		double	 due = 0;
		double	 by_weight = 0;
		DueLevel level;

		for (int i = 0; i < count; i++)
		{
			claims[i] = (DueClaim){.claim = amount(&random, trial % 2), .work = amount(&random, trial % 2)};
			claims[i].at_stake = claims[i].work * random_below(&random, 3) / 2;
			if (claims[i].claim > 0 && random_below(&random, 5) < trial % 5)
				claims[i].room = amount(&random, trial % 2);
		}
		memcpy(scratch, claims, count * sizeof(DueClaim));
		level = due_level(scratch, count);
		for (int i = 0; i < count; i++)
		{
			work += claims[i].work;
			due += due_at_level(&claims[i], level);
			by_weight += due_by_weight(&claims[i], level);
		}
		CHECK_NEAR(due, work, 1e-9 * work);
		CHECK_NEAR(by_weight, work, 1e-9 * work);
	}
}

/* Takes them one at a time, and uses the portions up. */
static double
best_served_slowly(DuePortion *portions, int count)
{
	double left = 0;
	double work = 0;

	for (int i = 0; i < count; i++)
		left += portions[i].due_by_weight / 10;
	while (left > 0)
	{
		DuePortion *best = NULL;

		for (DuePortion *other = portions; other < portions + count; other++)
		{
			if (other->due_by_weight > 0 &&
				(best == NULL || other->work * best->due_by_weight > best->work * other->due_by_weight))
				best = other;
		}
		if (best == NULL)
			break;
		work += best->work * fmin(left / best->due_by_weight, 1);
		left -= best->due_by_weight;
		best->due_by_weight = 0;
	}
	return work;
}

static void
the_best_served_are_those_that_come_first_in_order(void)
{
	Random random = random_seeded(2);

	for (int trial = 0; trial < TRIALS && !check_failed(); trial++)
	{
		DuePortion portions[MAX_NODES];
		DuePortion scratch[MAX_NODES];
		int		   count = random_below(&random, MAX_NODES + 1);
		double	   expected;

		for (int i = 0; i < count; i++)
		{
			portions[i].work = amount(&random, trial % 2);
			portions[i].due_by_weight = amount(&random, trial % 2);
			scratch[i] = portions[i];
		}
		expected = best_served_slowly(scratch, count);
		CHECK_NEAR(due_best_served(portions, count), expected, 1e-9 * expected);
	}
}

static void
rounding_makes_no_idle_node_of_an_account_due_anything(void)
{
	DueClaim idle = {.claim = 1, .room = 5};
	DueClaim all = {.claim = 2, .work = 30, .at_stake = 30, .room = 5};

	CHECK_EQUAL(due_of_member(&idle, &all, nextafter(30, 31)), 0);
	CHECK_EQUAL(due_of_member(&idle, &all, 31), 1);
}

void
due_tests(void)
{
	RUN(dues_at_the_level_add_up_to_the_work);
	RUN(the_best_served_are_those_that_come_first_in_order);
	RUN(rounding_makes_no_idle_node_of_an_account_due_anything);
}
