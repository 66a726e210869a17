/*
 * events.h
 *     What is yet to happen in a simulation, earliest first.
 */
#ifndef FAIRSCHED_TEST_EVENTS_H
#define FAIRSCHED_TEST_EVENTS_H

#define MAX_EVENTS 65536

typedef enum EventKind
{
	EVENT_POLL,
	EVENT_JOB_ENDS,
	EVENT_RETRY /* of the first waiter */
} EventKind;

typedef struct Event
{
	double	  at;
	EventKind kind;
	int		  node;
	int		  number; /* of the job, or of the request that a poll follows */
} Event;

/* All zeros is empty. */
typedef struct Events
{
	Event heap[MAX_EVENTS];
	int	  count;
} Events;

extern void	  events_add(Events *events, Event event);
extern double events_next_at(const Events *events);
extern Event  events_take(Events *events);

#endif
