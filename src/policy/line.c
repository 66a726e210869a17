/*
 * line.c
 *     The line as an AVL tree whose places summarise their subtrees.
 *
 * A summary is always recomputed from the children, never adjusted, so
 * rounding errors cannot build up.  Places are found by id and parent links,
 * never by key, so equal keys need no tie-break and scaling all keys cannot
 * break the order.
 *
 * PostgreSQL's rbtree stores pointers and has no hook for summaries.
 */
#include "policy/line.h"

#include "prefetch.h"

enum
{
	LEFT,
	RIGHT
};

static int
height_of(const LinePlace *places, LineId id)
{
	return id == LINE_NONE ? 0 : places[id].height;
}

/* Call a step ahead.  In a long line, the places near the leaves are in no processor cache. */
static inline void
prefetch_children(const LinePlace *places, LineId id)
{
	prefetch(&places[places[id].child[LEFT]], sizeof(LinePlace));
	prefetch(&places[places[id].child[RIGHT]], sizeof(LinePlace));
}

static bool
same_times(const LineTimes *a, const LineTimes *b)
{
	return a->at[LINE_DUE] == b->at[LINE_DUE] && a->at[LINE_HEARD] == b->at[LINE_HEARD];
}

static LineTimes
earliest_below(const LinePlace *places, const LinePlace *place)
{
	LineTimes earliest = place->times;

	for (int side = LEFT; side <= RIGHT; side++)
	{
		if (place->child[side] == LINE_NONE)
			continue;
		for (int timer = 0; timer < LINE_TIMERS; timer++)
		{
			double at = places[place->child[side]].earliest.at[timer];

			earliest.at[timer] = at < earliest.at[timer] ? at : earliest.at[timer];
		}
	}
	return earliest;
}

static inline void
add_subtree(LineSums *sums, const LinePlace *places, LineId id)
{
	if (id == LINE_NONE)
		return;
	sums->count += places[id].count;
	sums->slots += places[id].slots_sum;
	sums->weight += places[id].weight_sum;
	sums->moment += places[id].moment_sum;
	sums->pace += places[id].pace_sum;
}

static inline void
add_place_and_left(LineSums *sums, const LinePlace *places, const LinePlace *place)
{
	add_subtree(sums, places, place->child[LEFT]);
	sums->count++;
	sums->slots += place->slots;
	sums->weight += place->weight;
	sums->moment += place->weight * place->key;
	sums->pace += place->pace;
}

static void
summarise(LinePlace *places, LineId id)
{
	LinePlace *place = &places[id];
	int		   left = height_of(places, place->child[LEFT]);
	int		   right = height_of(places, place->child[RIGHT]);
	LineSums   sums = {0};

	add_place_and_left(&sums, places, place);
	add_subtree(&sums, places, place->child[RIGHT]);

	place->height = (uint8_t) (1 + (left > right ? left : right));
	place->count = (uint32_t) sums.count;
	place->earliest = earliest_below(places, place);
	place->slots_sum = sums.slots;
	place->weight_sum = sums.weight;
	place->moment_sum = sums.moment;
	place->pace_sum = (float) sums.pace;
}

static void
attach(LinePlace *places, LineId parent, int side, LineId child)
{
	places[parent].child[side] = child;
	if (child != LINE_NONE)
		places[child].parent = parent;
}

/* Hang `heir`, which may be none, where `id` hangs. */
static void
replace(Line *line, LinePlace *places, LineId id, LineId heir)
{
	LineId parent = places[id].parent;

	if (parent != LINE_NONE)
	{
		attach(places, parent, places[parent].child[RIGHT] == id, heir);
		return;
	}
	line->root = heir;
	if (heir != LINE_NONE)
		places[heir].parent = LINE_NONE;
}

/* Lift the child on `side` above `id`, and return it. */
static LineId
rotate(Line *line, LinePlace *places, LineId id, int side)
{
	LineId child = places[id].child[side];

	replace(line, places, id, child);
	attach(places, id, side, places[child].child[!side]);
	attach(places, child, !side, id);
	summarise(places, id);
	summarise(places, child);
	return child;
}

/* How much taller the subtree on `side` is than the other. */
static int
lean(const LinePlace *places, LineId id, int side)
{
	return height_of(places, places[id].child[side]) - height_of(places, places[id].child[!side]);
}

/* Restore balance and summaries from `id` up to the root. */
static void
repair(Line *line, LinePlace *places, LineId id)
{
	for (; id != LINE_NONE; id = places[id].parent)
	{
		int	   tilt = lean(places, id, RIGHT);
		int	   side = tilt > 0 ? RIGHT : LEFT;
		LineId child = places[id].child[side];

		if (tilt >= -1 && tilt <= 1)
		{
			summarise(places, id);
			continue;
		}
		if (lean(places, child, side) < 0)
			rotate(line, places, child, !side);
		id = rotate(line, places, id, side);
	}
}

/* Add a place behind all with the same key or a lower one.  It may hold anything before. */
void
line_insert(Line *line, LinePlace *places, LineId id, const LineEntry *entry)
{
	LineId	parent = LINE_NONE;
	LineId *link = &line->root;

	while (*link != LINE_NONE)
	{
		parent = *link;
		prefetch_children(places, parent); /* repair() reads both */
		link = &places[parent].child[entry->key >= places[parent].key];
	}
	*link = id;
	places[id] = (LinePlace){
		.key = entry->key,
		.times = entry->times,
		.weight = entry->weight,
		.pace = entry->pace,
		.slots = entry->slots,
		.parent = parent,
	};
	line->length++;
	repair(line, places, id);
}

/* Put the successor of a place with two children in its stead; return the lowest place changed. */
static LineId
promote_successor(Line *line, LinePlace *places, LineId id)
{
	LineId heir = places[id].child[RIGHT];
	LineId lowest = heir;

	while (places[heir].child[LEFT] != LINE_NONE)
		heir = places[heir].child[LEFT];

	if (places[heir].parent != id)
	{
		lowest = places[heir].parent;
		attach(places, lowest, LEFT, places[heir].child[RIGHT]);
		attach(places, heir, RIGHT, places[id].child[RIGHT]);
	}
	attach(places, heir, LEFT, places[id].child[LEFT]);
	replace(line, places, id, heir);
	return lowest;
}

/* Take out a place that is in this line, leaving it all zeros. */
void
line_remove(Line *line, LinePlace *places, LineId id)
{
	LinePlace *place = &places[id];
	LineId	   lowest = place->parent;

	if (place->child[LEFT] != LINE_NONE && place->child[RIGHT] != LINE_NONE)
		lowest = promote_successor(line, places, id);
	else
		replace(line, places, id, place->child[place->child[LEFT] == LINE_NONE]);

	*place = (LinePlace){0};
	line->length--;
	repair(line, places, lowest);
}

/* Change a place that is in this line.  It moves only if its key differs. */
void
line_update(Line *line, LinePlace *places, LineId id, const LineEntry *entry)
{
	LinePlace *place = &places[id];

	if (place->key != entry->key)
	{
		line_remove(line, places, id);
		line_insert(line, places, id, entry);
	}
	else if (place->weight != entry->weight || place->slots != entry->slots || place->pace != entry->pace)
	{
		place->times = entry->times;
		place->weight = entry->weight;
		place->pace = entry->pace;
		place->slots = entry->slots;
		repair(line, places, id);
	}
	else
		line_set_times(places, id, &entry->times);
}

/*
 * Change only the times of a place.  The climb ends at the first subtree whose
 * earliest times stay as they were, which is soon if many places share a time.
 */
void
line_set_times(LinePlace *places, LineId id, const LineTimes *times)
{
	if (same_times(&places[id].times, times))
		return;
	places[id].times = *times;

	for (; id != LINE_NONE; id = places[id].parent)
	{
		LineTimes earliest = earliest_below(places, &places[id]);

		if (same_times(&places[id].earliest, &earliest))
			break;
		places[id].earliest = earliest;
	}
}

/* The first place of a subtree in an order that puts children before parents. */
static LineId
first_leaf(const LinePlace *places, LineId id)
{
	while (places[id].height > 1)
		id = places[id].child[places[id].child[LEFT] == LINE_NONE];
	return id;
}

/* Multiply every key by a factor that is not negative, in O(n).  Nobody moves. */
void
line_scale(const Line *line, LinePlace *places, double factor)
{
	LineId id = line->root == LINE_NONE ? LINE_NONE : first_leaf(places, line->root);

	while (id != LINE_NONE)
	{
		LineId parent = places[id].parent;
		LineId right = parent == LINE_NONE ? LINE_NONE : places[parent].child[RIGHT];

		places[id].key *= factor;
		summarise(places, id);
		id = right == LINE_NONE || right == id ? parent : first_leaf(places, right);
	}
}

static LineId
leftmost(const LinePlace *places, LineId id)
{
	while (id != LINE_NONE && places[id].child[LEFT] != LINE_NONE)
		id = places[id].child[LEFT];
	return id;
}

/* None if the line is empty. */
LineId
line_first(const Line *line, const LinePlace *places)
{
	return leftmost(places, line->root);
}

/* The place behind one that is in a line, or none. */
LineId
line_next(const LinePlace *places, LineId id)
{
	if (places[id].child[RIGHT] != LINE_NONE)
		return leftmost(places, places[id].child[RIGHT]);
	while (places[id].parent != LINE_NONE && places[places[id].parent].child[RIGHT] == id)
		id = places[id].parent;
	return places[id].parent;
}

/* A place with exactly this key, or none. */
LineId
line_find(const Line *line, const LinePlace *places, double key)
{
	LineId id = line->root;

	while (id != LINE_NONE && places[id].key != key)
		id = places[id].child[key > places[id].key];
	return id;
}

/* Totals over the places before one that is in a line. */
LineSums
line_ahead_of(const LinePlace *places, LineId id)
{
	LineSums sums = {0};

	add_subtree(&sums, places, places[id].child[LEFT]);
	for (; places[id].parent != LINE_NONE; id = places[id].parent)
	{
		const LinePlace *parent = &places[places[id].parent];

		if (parent->child[RIGHT] == id)
			add_place_and_left(&sums, places, parent);
	}
	return sums;
}

/* Totals over the places that a new one with this key would follow, after line_scale(factor). */
LineSums
line_up_to(const Line *line, const LinePlace *places, double key, double factor)
{
	LineSums sums = {0};

	for (LineId id = line->root; id != LINE_NONE;)
	{
		bool follows = key >= places[id].key * factor;

		if (follows)
			add_place_and_left(&sums, places, &places[id]);
		id = places[id].child[follows];
	}
	sums.moment *= factor;
	return sums;
}

/* A place that has the earliest time on a timer; none if the line is empty. */
LineId
line_earliest_place(const Line *line, const LinePlace *places, LineTimer timer)
{
	double earliest = line_earliest_time(line, places, timer);
	LineId id = line->root;

	while (id != LINE_NONE && places[id].times.at[timer] != earliest)
	{
		LineId left = places[id].child[LEFT];

		prefetch_children(places, id);
		id = places[id].child[left == LINE_NONE || places[left].earliest.at[timer] != earliest];
	}
	return id;
}
