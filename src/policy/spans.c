/*
 * spans.c
 *     The order of jobs, and the parts of it that may hold any.
 *
 * A job that comes back keeps its old place, far in front of the others.  With one
 * span, a reader would walk from there over every job that has been lent since.
 * Spans may cover too much, but never lose a position that was added.
 */
#include "policy/spans.h"

#include <string.h>

/* Stepping over this many jobs is cheaper than descending an index again. */
#define NEAR_JOBS 16

/* Does the first reach the second, which starts no earlier? */
static bool
spans_touch(const Span *first, const Span *second)
{
	return !position_precedes(first->to, second->from) ||
		   (first->to.place == second->from.place && second->from.job_id - first->to.job_id <= NEAR_JOBS);
}

/* Places are microseconds, so any two are further apart than the jobs of one batch. */
static Position
spans_gap(const Span *first, const Span *second)
{
	int64_t places = second->from.place / 2 - first->to.place / 2;

	return (Position){places, places == 0 ? second->from.job_id - first->to.job_id : 0};
}

static void
spans_join(Span *all, int *count, int first)
{
	all[first].to = position_later(all[first].to, all[first + 1].to);
	--*count;
	memmove(&all[first + 1], &all[first + 2], (size_t) (*count - first - 1) * sizeof(Span));
}

/* With no room for another span, the two nearest become one. */
void
spans_add(Spans *spans, Span added)
{
	Span all[SPANS_MAX + 1];
	int	 count = spans->count;
	int	 at = count++;
	int	 nearest = 0;

	memcpy(all, spans->at, sizeof(spans->at));
	for (; at > 0 && position_precedes(added.from, all[at - 1].from); at--)
		all[at] = all[at - 1];
	all[at] = added;

	for (int i = 0; i + 1 < count;)
	{
		if (spans_touch(&all[i], &all[i + 1]))
			spans_join(all, &count, i);
		else
			i++;
	}
	if (count > SPANS_MAX)
	{
		for (int i = 1; i + 1 < count; i++)
		{
			if (position_precedes(spans_gap(&all[i], &all[i + 1]),
								  spans_gap(&all[nearest], &all[nearest + 1])))
				nearest = i;
		}
		spans_join(all, &count, nearest);
	}

	spans->count = count;
	memcpy(spans->at, all, sizeof(spans->at));
}

void
spans_add_all(Spans *spans, const Spans *added)
{
	for (int i = 0; i < added->count; i++)
		spans_add(spans, added->at[i]);
}

/* POSITION_END drops them all. */
void
spans_drop_before(Spans *spans, Position position)
{
	int kept = 0;

	for (int i = 0; i < spans->count && position_precedes(position, POSITION_END); i++)
	{
		if (!position_precedes(spans->at[i].to, position))
			spans->at[kept++] = (Span){position_later(spans->at[i].from, position), spans->at[i].to};
	}
	spans->count = kept;
}

bool
spans_contain(const Spans *spans, Position position)
{
	for (int i = 0; i < spans->count; i++)
	{
		if (!position_precedes(position, spans->at[i].from) && !position_precedes(spans->at[i].to, position))
			return true;
	}
	return false;
}
