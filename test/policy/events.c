/*
 * events.c
 *     What is yet to happen in a simulation, as a binary heap.
 */
#include "events.h"

#include <assert.h>
#include <math.h>

void
events_add(Events *events, Event event)
{
	int hole = events->count++;

	assert(hole < MAX_EVENTS);
	for (; hole > 0 && event.at < events->heap[(hole - 1) / 2].at; hole = (hole - 1) / 2)
		events->heap[hole] = events->heap[(hole - 1) / 2];
	events->heap[hole] = event;
}

/* INFINITY if there are none. */
double
events_next_at(const Events *events)
{
	return events->count > 0 ? events->heap[0].at : INFINITY;
}

Event
events_take(Events *events)
{
	Event *heap = events->heap;
	Event  first = heap[0];
	Event  last = heap[--events->count];
	int	   hole = 0;

	for (int child = 1; child < events->count; hole = child, child = 2 * hole + 1)
	{
		if (child + 1 < events->count && heap[child + 1].at < heap[child].at)
			child++;
		if (last.at <= heap[child].at)
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = last;
	return first;
}
