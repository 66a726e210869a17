/*
 * desk.c
 *     One queue and a few nodes, for tests that play out a story call by call.
 */
#include "desk.h"

#include <math.h>

#include "defaults.h"

/* Nodes start with weight 1 and one free slot.  There is no cooldown unless a test sets one. */
Desk
desk_new(void)
{
	Desk desk = {.policy = default_policy(), .now = START};

	desk.policy.cooldown = 0;
	for (int id = 0; id <= DESK_NODES; id++)
		desk.nodes[id] = (TurnAsker){.weight = 1, .free_slots = 1};
	return desk;
}

TurnContext
desk_context(Desk *desk, LineId id)
{
	return (TurnContext){&desk->policy, &desk->queue,  desk->places, desk->members, id,
						 desk->now,		desk->accounts};
}

void
desk_call(Desk *desk, LineId id, void (*call)(const TurnContext *context))
{
	TurnContext context = desk_context(desk, id);

	call(&context);
}

/* A request that gets nothing. */
Turn
desk_ask(Desk *desk, LineId id)
{
	TurnContext context = desk_context(desk, id);

	turn_hear(&context);
	return turn_join(&context, &desk->nodes[id]);
}

Turn
desk_peek(Desk *desk, LineId id)
{
	TurnContext context = desk_context(desk, id);

	return turn_peek(&context, &desk->nodes[id]);
}

void
desk_grant(Desk *desk, LineId id, double cost)
{
	TurnContext context = desk_context(desk, id);

	turn_grant(&context, &desk->nodes[id], cost);
	turn_work_add(&desk->policy, &desk->nodes[id].work, cost, desk->now);
}

void
desk_finish(Desk *desk, LineId id, double seconds)
{
	TurnContext context = desk_context(desk, id);

	turn_finish(&context, seconds);
}

/* Requests that each get a job, as under a backlog. */
void
desk_serve(Desk *desk, LineId id, int jobs, double cost)
{
	while (jobs-- > 0)
	{
		desk_ask(desk, id);
		desk_grant(desk, id, cost);
	}
}

/* A request while jobs are ready.  It grants nothing. */
TurnDecision
desk_decide(Desk *desk, LineId id, int64_t ready, double ready_since)
{
	TurnContext	 context = desk_context(desk, id);
	Turn		 turn;
	TurnDecision decision;

	turn_hear(&context);
	desk_tidy(desk, ready_since);
	turn = turn_join(&context, &desk->nodes[id]);
	turn.tidied = true;
	decision = turn_decide(&desk->policy, &turn, ready, ready_since, desk->now);
	if (!turn_is_granted(decision))
		turn_withhold(&context, decision.verdict, ready_since);
	return decision;
}

bool
desk_offer(Desk *desk, LineId id, int64_t ready, double ready_since)
{
	return turn_is_granted(desk_decide(desk, id, ready, ready_since));
}

/* Returns the length of the line afterwards; -1 if tidying would never end. */
int64_t
desk_tidy(Desk *desk, double ready_since)
{
	TurnContext context = desk_context(desk, LINE_NONE);

	return turn_tidy(&context, ready_since, DESK_NODES) ? -1 : turn_line_length(&desk->queue);
}
