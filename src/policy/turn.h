/*
 * turn.h
 *     The turn rule: may this node have the next job, or is it owed to another?
 *
 * A request is a loop over jobs:
 *
 *     turn_hear()                      once
 *     turn_join()                      before each job; turn_enter() if none is ready
 *     turn_decide()                    given the ready jobs; needs no lock
 *     turn_grant() or turn_withhold()  whichever followed
 *
 * and turn_finish() follows when the lease ends.  A node that is refused simply
 * stays in the line.  One that is granted a job leaves it, or with patience
 * keeps a busy node's place, which has no free slot, until its next request.
 *
 * The caller serialises the calls on one queue, but other nodes' calls may come
 * between those of a request, and so may another request of the same node.
 *
 * The caller also keeps a TurnAccount for each account at each queue, zeroed at
 * first, and names it in the asker.  A node with TURN_NO_ACCOUNT is an account
 * of one.  A TurnAccount must stay until every node that last joined with it
 * has stepped out, or joined with another.  It may then be reused at once, but
 * a new name would shed what the account owes unless turn_account_is_clear().
 *
 * Every call costs O(log n), except for the rare move of the decay epoch.
 */
#ifndef FAIRSCHED_TURN_H
#define FAIRSCHED_TURN_H

#include "policy/turn_state.h"

/* One node at one queue at one moment: what every call below works on. */
typedef struct TurnContext
{
	const Policy *policy;
	TurnQueue	 *queue;
	LinePlace	 *places;  /* of all queues, indexed by LineId */
	TurnMember	 *members; /* likewise */
	LineId		  id;	   /* the node's index in both */
	double		  now;
	TurnAccount	 *accounts; /* of all queues, indexed by TurnAccountId */
} TurnContext;

/* Where a node stands, and all else that turn_decide() needs to know of the queue. */
typedef struct Turn
{
	double	standing; /* in today's units, with any cooldown */
	int64_t ahead;	  /* nodes before it in the line */
	int64_t owed;	  /* jobs to be kept for their free slots; see turn_owed() */
	bool	in_cooldown;
	bool	tidied; /* the caller sets this if it ran turn_tidy() for the job first */

	/* Private to the policy. */
	int64_t	  turns; /* what those ahead are due, had they room for it */
	double	  pace;	 /* the jobs a second that they get through */
	Withheld  withheld;
	LineTimes timers; /* the line's earliest */
} Turn;

typedef enum TurnVerdict
{
	/* The node may have the job. */
	TURN_FIRST_IN_LINE,
	TURN_ENOUGH_FOR_ALL,
	TURN_HELD_TOO_LONG,
	TURN_FIRST_COME,

	TURN_OWED_TO_OTHERS,
	TURN_HELD_FOR_BUSY, /* without patience, the node would have had it */
	TURN_OUT_OF_DATE	/* places have lapsed for this job: turn_tidy(), and join again */
} TurnVerdict;

typedef struct TurnDecision
{
	TurnVerdict verdict;
	int64_t		owed;	  /* jobs kept for those ahead */
	double		retry_at; /* of a refusal: nothing changes sooner, unless a request or a job arrives */
	bool		was_held_for_busy; /* some node got TURN_HELD_FOR_BUSY while this job was ready */
} TurnDecision;

static inline bool
turn_is_granted(TurnDecision decision)
{
	return decision.verdict < TURN_OWED_TO_OTHERS;
}

/* A node's row: these need no queue. */
extern double turn_decay(const Policy *policy, double amount, double as_of, double now);
extern void	  turn_work_add(const Policy *policy, TurnWork *work, double cost, double now);
extern void turn_work_finish(const Policy *policy, TurnWork *work, double cost, double mean_cost, double now);

/* A request. */
extern void turn_hear(const TurnContext *context);
extern void turn_enter(const TurnContext *context, const TurnAsker *asker);
extern Turn turn_join(const TurnContext *context, const TurnAsker *asker);
extern Turn turn_peek(const TurnContext *context, const TurnAsker *asker);
extern void turn_grant(const TurnContext *context, const TurnAsker *asker, double cost);
extern void turn_withhold(const TurnContext *context, TurnVerdict verdict, double ready_since);

/* Between requests. */
extern void turn_finish(const TurnContext *context, double seconds);
extern void turn_set_busy(const TurnContext *context);
extern void turn_step_out(const TurnContext *context);

/* The decision, for a job that became ready at ready_since.  Jobs beyond turn_owed() + 1 need not be counted. */
extern int64_t		turn_owed(const Policy *policy, const Turn *turn, double ready_since, double now);
extern TurnDecision turn_decide(const Policy *policy, const Turn *turn, int64_t ready, double ready_since,
								double now);

/* A node keeps its place for as long as it is blocked in a wait.  Waits nest. */
extern void	  turn_wait_begin(const TurnContext *context);
extern void	  turn_wait_end(const TurnContext *context);
extern double turn_wait_key(const TurnContext *context);

/* A queue: these ignore context->id.  ready_since is INFINITY if no job is ready. */
extern bool	   turn_tidy(const TurnContext *context, double ready_since, int budget);
extern bool	   turn_account_is_clear(const TurnContext *context, TurnAccountId id);
extern int64_t turn_line_length(const TurnQueue *queue);

#endif
