/*
 * spans.h
 *     The order of jobs, and the parts of it that may hold any.
 */
#ifndef FAIRSCHED_SPANS_H
#define FAIRSCHED_SPANS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Position
{
	int64_t place;
	int64_t job_id;
} Position;

/* No job is at either. */
#define POSITION_BEGINNING ((Position){INT64_MIN, 0})
#define POSITION_END	   ((Position){INT64_MAX, 0})

/* Both ends are included. */
typedef struct Span
{
	Position from;
	Position to;
} Span;

#define SPANS_MAX 4

/* In order, and apart.  All zeros is none. */
typedef struct Spans
{
	int	 count;
	Span at[SPANS_MAX];
} Spans;

#define SPANS_ALL ((Spans){1, {{POSITION_BEGINNING, POSITION_END}}})

static inline bool
position_precedes(Position a, Position b)
{
	return a.place < b.place || (a.place == b.place && a.job_id < b.job_id);
}

static inline Position
position_earlier(Position a, Position b)
{
	return position_precedes(a, b) ? a : b;
}

static inline Position
position_later(Position a, Position b)
{
	return position_precedes(a, b) ? b : a;
}

static inline Position
position_after(Position position)
{
	return (Position){position.place, position.job_id + 1};
}

extern void spans_add(Spans *spans, Span added);
extern void spans_add_all(Spans *spans, const Spans *added);
extern void spans_drop_before(Spans *spans, Position position);
extern bool spans_contain(const Spans *spans, Position position);

#endif
