/*
 * line.h
 *     The nodes that wait at one queue, in order, with sums over those ahead.
 *
 * A line owns no memory.  Its places are elements of an array that the caller
 * provides and that many lines may share; a place is in one line at most.
 */
#ifndef FAIRSCHED_LINE_H
#define FAIRSCHED_LINE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* An index into the array of places.  Element 0 is neither read nor written. */
typedef uint32_t LineId;

#define LINE_NONE	   ((LineId) 0)
#define LINE_MAX_SLOTS UINT16_MAX

/* Each place carries these times, and the line knows the earliest of each. */
typedef enum LineTimer
{
	LINE_DUE,	/* when the place next needs attention */
	LINE_HEARD, /* when its node was last heard */
	LINE_TIMERS
} LineTimer;

typedef struct LineTimes
{
	double at[LINE_TIMERS];
} LineTimes;

/* What a node brings to the line. */
typedef struct LineEntry
{
	double	  key; /* finite; the lowest goes first, and equals as they came */
	LineTimes times;
	float	  weight;
	uint16_t  slots;
	float	  pace;
} LineEntry;

/* Totals over some places. */
typedef struct LineSums
{
	int64_t count;
	int64_t slots;
	double	weight;
	double	moment; /* of weight times key */
	double	pace;
} LineSums;

/* All zeros is a place in no line.  What a refresh reads comes first. */
typedef struct LinePlace
{
	double	  key;
	LineTimes times;
	float	  weight;
	float	  pace;
	uint16_t  slots;
	uint8_t	  height;
	LineId	  parent;
	LineId	  child[2];

	/* Over the subtree, this place included. */
	uint32_t  count;
	float	  pace_sum;
	LineTimes earliest;
	int64_t	  slots_sum;
	double	  weight_sum;
	double	  moment_sum;
} LinePlace;

/* All zeros is an empty line. */
typedef struct Line
{
	LineId	 root;
	uint32_t length;
} Line;

static inline bool
line_is_linked(const LinePlace *place)
{
	return place->height != 0;
}

/* The weight of the whole line. */
static inline double
line_weight(const Line *line, const LinePlace *places)
{
	return line->root == LINE_NONE ? 0 : places[line->root].weight_sum;
}

/* The earliest time on a timer, in O(1); INFINITY if the line is empty. */
static inline double
line_earliest_time(const Line *line, const LinePlace *places, LineTimer timer)
{
	return line->root == LINE_NONE ? INFINITY : places[line->root].earliest.at[timer];
}

extern void line_insert(Line *line, LinePlace *places, LineId id, const LineEntry *entry);
extern void line_remove(Line *line, LinePlace *places, LineId id);
extern void line_update(Line *line, LinePlace *places, LineId id, const LineEntry *entry);
extern void line_set_times(LinePlace *places, LineId id, const LineTimes *times);
extern void line_scale(const Line *line, LinePlace *places, double factor);

extern LineId	line_first(const Line *line, const LinePlace *places);
extern LineId	line_next(const LinePlace *places, LineId id);
extern LineId	line_find(const Line *line, const LinePlace *places, double key);
extern LineSums line_ahead_of(const LinePlace *places, LineId id);
extern LineSums line_up_to(const Line *line, const LinePlace *places, double key, double factor);
extern LineId	line_earliest_place(const Line *line, const LinePlace *places, LineTimer timer);

#endif
