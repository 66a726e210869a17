/*
 * turn_state.h
 *     What the turn rule remembers, and what it is told of a node.
 */
#ifndef FAIRSCHED_TURN_STATE_H
#define FAIRSCHED_TURN_STATE_H

#include "policy/line.h"
#include "policy/policy.h"

/* The latest run of refusals with a job ready.  All zeros is none. */
typedef struct Withheld
{
	double first;
	double last;
} Withheld;

/* What the rule remembers of a queue.  All zeros is a new queue. */
typedef struct TurnQueue
{
	Line line;

	/* Private to the policy. */
	double	 level;		/* the highest standing granted at, scaled */
	double	 mean_cost; /* 0 before the first grant */
	Withheld withheld;
	double	 clock;		/* the latest time seen */
	double	 epoch;		/* see standing.c */
	double	 half_life; /* the policy that the standings were taken under */
	Strategy strategy;
	uint32_t generation; /* members of any other are unseen */
} TurnQueue;

/* What the rule remembers of a node in a queue.  All zeros is an unseen node. */
typedef struct TurnMember
{
	double asked_at;	/* its last request; 0 before the first */
	float  lapse_after; /* how long its place outlasts its silence */

	/* Private to the policy. */
	uint32_t generation;
	double	 offset;		/* scaled */
	double	 standing;		/* scaled, as of its last join, without the cooldown */
	double	 cool_until;	/* when its key drops to that; 0 if it has */
	uint32_t epoch;			/* of those scaled values, modulo 2^32 */
	uint32_t waits : 29;	/* how many it is blocked in */
	uint32_t gap_known : 1; /* its lapse_after comes from its own polling */
	uint32_t served : 1;	/* its last request ended with a grant */
	uint32_t guessed : 1;	/* it was placed before the cost of a turn was known */
} TurnMember;

/* A node's recent work, as its row holds it. */
typedef struct TurnWork
{
	double jobs; /* as of assigned_at */
	double load; /* likewise, weighted by cost */
	double assigned_at;
	double last_cost;
	double cool_cost; /* counts double until cool_until */
	double cool_until;
} TurnWork;

typedef struct TurnAsker
{
	TurnWork work;
	double	 weight;
	int32_t	 free_slots; /* positive */
} TurnAsker;

/* The recent mean cost of the queue's jobs; 1 until it has granted one. */
static inline double
turn_mean_cost(const TurnQueue *queue)
{
	return queue->mean_cost > 0 ? queue->mean_cost : 1;
}

#endif
