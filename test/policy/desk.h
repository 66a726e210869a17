/*
 * desk.h
 *     One queue and a few nodes, for tests that play out a story call by call.
 */
#ifndef FAIRSCHED_TEST_DESK_H
#define FAIRSCHED_TEST_DESK_H

#include "policy/turn.h"

#define DESK_NODES 40

/* Names for the first few ids. */
enum
{
	A = 1,
	B,
	C,
	D
};

typedef struct Desk
{
	Policy		policy;
	double		now;
	TurnQueue	queue;
	LinePlace	places[DESK_NODES + 1];
	TurnMember	members[DESK_NODES + 1];
	TurnAccount accounts[DESK_NODES + 1];
	TurnAsker	nodes[DESK_NODES + 1];
} Desk;

extern Desk			desk_new(void);
extern TurnContext	desk_context(Desk *desk, LineId id);
extern Turn			desk_ask(Desk *desk, LineId id);
extern Turn			desk_peek(Desk *desk, LineId id);
extern void			desk_grant(Desk *desk, LineId id, double cost);
extern void			desk_finish(Desk *desk, LineId id, double seconds);
extern void			desk_serve(Desk *desk, LineId id, int jobs, double cost);
extern bool			desk_offer(Desk *desk, LineId id, int64_t ready, double ready_since);
extern TurnDecision desk_decide(Desk *desk, LineId id, int64_t ready, double ready_since);
extern int64_t		desk_tidy(Desk *desk, double ready_since);

/* Call turn_step_out(), turn_wait_begin() or the like. */
extern void desk_call(Desk *desk, LineId id, void (*call)(const TurnContext *context));

#endif
