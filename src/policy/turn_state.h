/*
 * turn_state.h
 *     What the turn rule remembers, and what it is told of a node.
 */
#ifndef FAIRSCHED_TURN_STATE_H
#define FAIRSCHED_TURN_STATE_H

#include "policy/line.h"
#include "policy/policy.h"

/* An index into the array of accounts.  Element 0 is neither read nor written. */
typedef uint32_t TurnAccountId;

#define TURN_NO_ACCOUNT ((TurnAccountId) 0)

/* The latest run of refusals with a job ready.  All zeros is none. */
typedef struct Withheld
{
	double first;
	double last;
	double last_for_busy; /* the latest that only the patience caused */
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
	uint32_t era;		/* moves with the epoch, and when the queue starts afresh */
	uint32_t first_era; /* members and accounts of an earlier one are unseen */
} TurnQueue;

/* What the rule remembers of a node in a queue.  All zeros is an unseen node. */
typedef struct TurnMember
{
	double asked_at;	/* its last request; 0 before the first */
	float  lapse_after; /* how long its place outlasts its silence */

	/* Private to the policy. */
	uint32_t	  era;			 /* of the scaled values */
	double		  offset;		 /* scaled */
	double		  standing;		 /* scaled, as of its last join or grant, without the cooldown */
	double		  weight;		 /* that its offset goes with; if pooled, the node's own */
	double		  cool_until;	 /* when its key drops to its standing; 0 if it has */
	TurnAccountId account;		 /* as of its last join */
	uint32_t	  waits : 26;	 /* how many it is blocked in */
	uint32_t	  barred : 1;	 /* of shared/visit.c: it could have none of the last jobs that it saw */
	uint32_t	  gap_known : 1; /* its lapse_after comes from its own polling */
	uint32_t	  busy : 1;		 /* its last request ended with a grant, or it has no free slot */
	uint32_t	  guessed : 1;	 /* it was placed before the cost of a turn was known */
	uint32_t	  pooled : 1;	 /* its standing is its account's */
	uint32_t	  counted : 1;	 /* its weight is in its account's line_weight */
	float		  job_time;		 /* from lease to finish, lately; 0 before the first */
	uint16_t	  peak;			 /* the most jobs that it has held at once */

	int16_t slowness; /* of straggler.h, and here because it fills what would be padding */
} TurnMember;

/* What the rule remembers of an account in a queue; all private.  All zeros is an unseen account. */
typedef struct TurnAccount
{
	double	 standing;	  /* scaled; unless pooled, that of its node most in debt */
	double	 line_weight; /* of its pooled nodes that are in the line */
	float	 weight;	  /* that the standing was charged at; 0 if it has none yet */
	uint32_t era;		  /* of the standing */
} TurnAccount;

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
	TurnWork	  work;
	double		  weight;
	int32_t		  free_slots; /* positive */
	int32_t		  in_flight;  /* the jobs that it holds, from all queues */
	TurnAccountId account;
	double		  account_max_weight; /* 0 is no limit */
	bool		  is_leaf;			  /* it stands for many accounts, and has applied their limits itself */
} TurnAsker;

/* Has the queue not started afresh since this era? */
static inline bool
turn_era_is_live(const TurnQueue *queue, uint32_t era)
{
	return era - queue->first_era <= queue->era - queue->first_era;
}

/* The recent mean cost of the queue's jobs; 1 until it has granted one. */
static inline double
turn_mean_cost(const TurnQueue *queue)
{
	return queue->mean_cost > 0 ? queue->mean_cost : 1;
}

#endif
