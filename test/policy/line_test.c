/*
 * line_test.c
 *     The line against a plain sorted array, and the tree's own invariants.
 *
 * Keys, weights and times are small whole numbers, so that there are many ties
 * and every sum is exact.
 */
#include <math.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "policy/line.h"
#include "random.h"

#define PLACES 120

/* A line, and the array that it should agree with. */
typedef struct Pair
{
	Line   line;
	LineId order[PLACES];
	int	   length;
} Pair;

static LinePlace places[PLACES + 1];
static LineEntry entries[PLACES + 1];

static int
position_of(const Pair *pair, LineId id)
{
	for (int i = 0; i < pair->length; i++)
	{
		if (pair->order[i] == id)
			return i;
	}
	return -1;
}

static int
count_up_to(const Pair *pair, double key)
{
	int count = 0;

	while (count < pair->length && entries[pair->order[count]].key <= key)
		count++;
	return count;
}

static void
array_insert(Pair *pair, LineId id)
{
	int at = count_up_to(pair, entries[id].key);

	memmove(&pair->order[at + 1], &pair->order[at], (pair->length++ - at) * sizeof(LineId));
	pair->order[at] = id;
}

static void
array_remove(Pair *pair, LineId id)
{
	int at = position_of(pair, id);

	memmove(&pair->order[at], &pair->order[at + 1], (--pair->length - at) * sizeof(LineId));
}

static void
check_sums(const Pair *pair, LineSums sums, int count, double factor)
{
	LineSums expected = {.count = count};

	for (int i = 0; i < count; i++)
	{
		const LineEntry *entry = &entries[pair->order[i]];

		expected.slots += entry->slots;
		expected.pace += entry->pace;
		expected.weight += entry->weight;
		expected.moment += entry->weight * entry->key * factor;
	}
	CHECK_EQUAL(sums.count, expected.count);
	CHECK_EQUAL(sums.slots, expected.slots);
	CHECK_EQUAL(sums.pace, expected.pace);
	CHECK_EQUAL(sums.weight, expected.weight);
	CHECK_EQUAL(sums.moment, expected.moment);
}

static void
check_timer(const Pair *pair, LineTimer timer)
{
	LineId found = line_earliest_place(&pair->line, places, timer);
	double earliest = INFINITY;

	for (int i = 0; i < pair->length; i++)
		earliest = fmin(earliest, entries[pair->order[i]].times.at[timer]);
	CHECK_EQUAL(line_earliest_time(&pair->line, places, timer), earliest);
	if (pair->length == 0)
		CHECK(found == LINE_NONE);
	else
		CHECK(position_of(pair, found) >= 0 && entries[found].times.at[timer] == earliest);
}

/* A place agrees with its children; if all do, the tree is a sound AVL tree. */
static void
check_shape(const LinePlace *all, LineId id)
{
	const LinePlace *place = &all[id];
	LineTimes		 earliest = place->times;
	uint32_t		 count = 1;
	int				 heights[2] = {0, 0};

	for (int side = 0; side < 2; side++)
	{
		const LinePlace *child = &all[place->child[side]];

		if (place->child[side] == LINE_NONE)
			continue;
		CHECK(child->parent == id);
		CHECK(side == 0 ? child->key <= place->key : child->key >= place->key);
		heights[side] = child->height;
		count += child->count;
		for (int timer = 0; timer < LINE_TIMERS; timer++)
			earliest.at[timer] = fmin(earliest.at[timer], child->earliest.at[timer]);
	}
	CHECK(abs(heights[0] - heights[1]) <= 1);
	CHECK_EQUAL(place->height, 1 + fmax(heights[0], heights[1]));
	CHECK_EQUAL(place->count, count);
	for (int timer = 0; timer < LINE_TIMERS; timer++)
		CHECK_EQUAL(place->earliest.at[timer], earliest.at[timer]);
}

static void
check_pair(const Pair *pair, double key)
{
	CHECK_EQUAL(pair->line.length, pair->length);
	for (int i = 0; i < pair->length; i++)
	{
		check_shape(places, pair->order[i]);
		check_sums(pair, line_ahead_of(places, pair->order[i]), i, 1);
	}
	check_sums(pair, line_up_to(&pair->line, places, key, 1), count_up_to(pair, key), 1);
	check_sums(pair, line_up_to(&pair->line, places, key, 0.5), count_up_to(pair, 2 * key), 0.5);
	CHECK_EQUAL(line_weight(&pair->line, places), line_up_to(&pair->line, places, INFINITY, 1).weight);
	check_timer(pair, LINE_DUE);
	check_timer(pair, LINE_HEARD);
}

static LineEntry
random_entry(Random *random, int keys)
{
	LineEntry entry;

	entry.key = random_below(random, 2 * keys) - keys;
	entry.weight = (float) (1 + random_below(random, 3));
	entry.pace = (float) random_below(random, 3);
	entry.slots = (uint16_t) (LINE_MAX_SLOTS - random_below(random, 3));
	for (int timer = 0; timer < LINE_TIMERS; timer++)
		entry.times.at[timer] = random_below(random, 5) == 0 ? INFINITY : (double) random_below(random, 50);
	return entry;
}

static void
scale_both(Pair *pair, double factor)
{
	line_scale(&pair->line, places, factor);
	for (int i = 0; i < pair->length; i++)
		entries[pair->order[i]].key *= factor;
}

static void
change_place(Pair *pair, LineId id, LineEntry entry, int how)
{
	bool moves = how == 0 && entry.key != entries[id].key;

	if (moves)
		array_remove(pair, id);
	else
		entry.key = entries[id].key;

	if (how == 2)
	{
		entries[id].times = entry.times;
		line_set_times(places, id, &entry.times);
		return;
	}
	entries[id] = entry;
	line_update(&pair->line, places, id, &entry);
	if (moves)
		array_insert(pair, id);
}

static void
random_step(Pair *pair, Random *random, LineId id, int keys, bool growing)
{
	LineEntry entry = random_entry(random, keys);

	CHECK(line_is_linked(&places[id]) == (position_of(pair, id) >= 0));
	if (random_below(random, 300) == 0)
		scale_both(pair, random_below(random, 2) * 0.5);
	else if (position_of(pair, id) < 0)
	{
		if (!growing)
			return;
		entries[id] = entry;
		line_insert(&pair->line, places, id, &entry);
		array_insert(pair, id);
	}
	else if (random_below(random, growing ? 6 : 1) == 0)
	{
		line_remove(&pair->line, places, id);
		array_remove(pair, id);
	}
	else
		change_place(pair, id, entry, random_below(random, 3));
}

/* Odd ids go to one line and even ids to the other; both fill and drain in turn. */
static void
two_lines_in_one_array_agree_with_sorted_arrays(void)
{
	for (uint32_t seed = 1; seed <= 12 && !check_failed(); seed++)
	{
		Random random = random_seeded(seed);
		Pair   pairs[2] = {0};
		int	   keys = 1 << seed;

		memset(&places[1], 0, PLACES * sizeof(LinePlace));
		ASAN_POISON_MEMORY_REGION(&places[0], sizeof(LinePlace));
		for (int step = 0; step < 4000 && !check_failed(); step++)
		{
			LineId id = 1 + random_below(&random, PLACES);

			random_step(&pairs[id % 2], &random, id, keys, step % 2000 < 1400);
			check_pair(&pairs[id % 2], random_entry(&random, keys).key);
		}
	}
}

static void
a_long_line_filled_in_order_stays_shallow(void)
{
	const LineId count = 65535;
	LinePlace	*many = calloc(count + 1, sizeof(LinePlace));
	Line		 line = {0};

	for (LineId id = 1; id <= count; id++)
		line_insert(&line, many, id, &(LineEntry){.key = id, .weight = 1, .slots = LINE_MAX_SLOTS});
	CHECK_EQUAL(many[line.root].height, 16);
	CHECK_EQUAL(line_ahead_of(many, count).slots, (count - 1.0) * LINE_MAX_SLOTS);

	for (LineId id = 1; id <= count - 100; id++)
		line_remove(&line, many, id);
	for (LineId id = count - 99; id <= count; id++)
		check_shape(many, id);
	free(many);
}

static void
a_huge_place_leaves_no_rounding_error_behind(void)
{
	LinePlace few[4] = {0};
	Line	  line = {0};

	line_insert(&line, few, 1, &(LineEntry){.key = 0.1, .weight = 1});
	line_insert(&line, few, 2, &(LineEntry){.key = -1e30, .weight = 1e30F});
	line_insert(&line, few, 3, &(LineEntry){.key = 1, .weight = 1});
	line_remove(&line, few, 2);
	CHECK_EQUAL(line_ahead_of(few, 3).moment, 0.1);
	CHECK_EQUAL(line_weight(&line, few), 2);
}

void
line_tests(void)
{
	RUN(two_lines_in_one_array_agree_with_sorted_arrays);
	RUN(a_long_line_filled_in_order_stays_shallow);
	RUN(a_huge_place_leaves_no_rounding_error_behind);
}
