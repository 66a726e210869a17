/*
 * turn.h
 *     The turn rule: may this node have the next job, or is it owed to another?
 *
 * A request is a loop over jobs:
 *
 *     turn_hear()                      once
 *     turn_join()                      before each job; turn_enter() if none is ready
 *     turn_allows()                    given the ready jobs
 *     turn_grant() or turn_withhold()  whichever followed
 *
 * A node that is refused simply stays in the line.  The caller serialises the
 * calls on one queue, but other nodes' calls may come between those of a
 * request, and so may another request of the same node.
 *
 * Every call costs O(log n), except for the rare move of the decay epoch.
 */
#ifndef FAIRSCHED_TURN_H
#define FAIRSCHED_TURN_H

#include "policy/line.h"
#include "policy/policy.h"

/* What the rule remembers of a queue.  All zeros is a new queue. */
typedef struct TurnQueue
{
	Line line;

	/* Private to the policy. */
	double	 level;			 /* the highest standing granted at, scaled */
	double	 mean_cost;		 /* 0 before the first grant */
	double	 first_withheld; /* the latest run of refusals with a job ready */
	double	 last_withheld;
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

/* One node at one queue at one moment: what every call below works on. */
typedef struct TurnContext
{
	const Policy *policy;
	TurnQueue	 *queue;
	LinePlace	 *places;  /* of all queues, indexed by LineId */
	TurnMember	 *members; /* likewise */
	LineId		  id;	   /* the node's index in both */
	double		  now;
} TurnContext;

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

/* Where a node stands. */
typedef struct Turn
{
	double	standing; /* in today's units, with any cooldown */
	int64_t ahead;	  /* nodes before it in the line */
	int64_t owed;	  /* jobs to be kept for them */
	bool	in_cooldown;
} Turn;

/* A node's row: these need no queue. */
extern double turn_decay(const Policy *policy, double amount, double as_of, double now);
extern void	  turn_work_add(const Policy *policy, TurnWork *work, double cost, double now);
extern void turn_work_finish(const Policy *policy, TurnWork *work, double cost, double mean_cost, double now);

/* A request. */
extern void turn_hear(const TurnContext *context);
extern void turn_enter(const TurnContext *context, const TurnAsker *asker);
extern Turn turn_join(const TurnContext *context, const TurnAsker *asker);
extern Turn turn_peek(const TurnContext *context, const TurnAsker *asker);
extern bool turn_allows(const TurnContext *context, const Turn *turn, int64_t ready, double ready_since);
extern void turn_grant(const TurnContext *context, const TurnAsker *asker, double cost);
extern void turn_withhold(const TurnContext *context, double ready_since);
extern void turn_step_out(const TurnContext *context);

/* A node keeps its place for as long as it is blocked in a wait.  Waits nest. */
extern void	  turn_wait_begin(const TurnContext *context);
extern void	  turn_wait_end(const TurnContext *context);
extern double turn_wait_key(const TurnContext *context);

/* A queue: these ignore context->id.  ready_since is INFINITY if no job is ready. */
extern bool	   turn_tidy(const TurnContext *context, double ready_since, int budget);
extern double  turn_next_change(const TurnContext *context, double ready_since);
extern double  turn_mean_cost(const TurnQueue *queue);
extern int64_t turn_line_length(const TurnQueue *queue);

#endif
