/*
 * simulation.c
 *     Runs a fleet against the turn rule, event by event, calling it as the server does.
 */
#include "simulation.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "defaults.h"
#include "events.h"
#include "policy/turn.h"
#include "random.h"

#define MAX_WAIT 2.0

/* A node's own account has its id, and the one that it hops to has SPARE_ACCOUNT more. */
#define FARM		  (MAX_NODES + 1)
#define SPARE_ACCOUNT (MAX_NODES + 1)

typedef struct Node
{
	const Habits *habits;
	TurnAsker	  asker;
	int			  requests;
	int			  refusals; /* since its last grant */
	bool		  waiting;
	bool		  slim; /* its next request declares its low weight */
} Node;

typedef struct Run
{
	const Fleet *fleet;
	Policy		 policy;
	Random		 timing;
	Random		 costs;
	double		 now;
	Events		 events;
	double		 retry_at; /* of the latest EVENT_RETRY */

	TurnQueue	queue;
	LinePlace	places[MAX_NODES + 1];
	TurnMember	members[MAX_NODES + 1];
	TurnAccount accounts[SPARE_ACCOUNT + MAX_NODES + 1];
	Node		nodes[MAX_NODES + 1];
	int			waiters;

	Job jobs[MAX_JOBS]; /* lent in this order */
	int arrived;
	int lent;
	int ended;
	int withheld;
} Run;

const char *
rule_name(Rule rule)
{
	static const char *const names[] = {"first_come", "round_robin", "default", "tuned"};

	return names[rule];
}

static Policy
policy_of(const Fleet *fleet, Rule rule)
{
	Policy policy = default_policy();

	if (rule == FIRST_COME)
		policy.strategy = STRATEGY_FIRST_COME;
	else if (rule == ROUND_ROBIN)
		policy.strategy = STRATEGY_WEIGHTED_ROUND_ROBIN;
	else if (rule == TUNED)
	{
		policy.patience = fleet->patience;
		policy.account_power = fleet->account_power;
	}
	return policy;
}

static TurnContext
context_of(Run *run, LineId id)
{
	return (TurnContext){&run->policy, &run->queue,		 run->places,  run->members,
						 id,		   START + run->now, run->accounts};
}

static void
add_job(Run *run)
{
	const Fleet *fleet = run->fleet;
	Job			*job = &run->jobs[run->arrived++];

	assert(run->arrived <= MAX_JOBS);
	job->ready_at = run->now;
	job->cost = 1;
	if (fleet->costs == COSTS_HEAVY_TAIL)
		job->cost = fmin(pow(1 - random_between(&run->costs, 0, 1), -1 / 1.2), 500) / 4.5;
	else if (fleet->costs == COSTS_ONE_IN_TEN && random_below(&run->costs, 10) == 0)
		job->cost = 20;
	job->seconds =
		fleet->job_seconds * job->cost * (1 + fleet->job_spread * random_between(&run->costs, -1, 1));
}

/* Apply the lapses that are due, and join the line. */
static Turn
join(const TurnContext *context, const TurnAsker *asker, double ready_since)
{
	Turn turn;

	while (turn_tidy(context, ready_since, 8))
		continue;
	turn = turn_join(context, asker);
	turn.tidied = ready_since != INFINITY;
	return turn;
}

/* In the server's order: the node joins the line before it looks at the jobs. */
static TurnDecision
decide(Run *run, LineId id)
{
	TurnContext		 context = context_of(run, id);
	const TurnAsker *asker = &run->nodes[id].asker;
	Turn			 turn = join(&context, asker, INFINITY);
	int				 ready = run->arrived - run->lent;
	double			 ready_since;
	TurnDecision	 decision;

	if (ready == 0 || run->nodes[id].habits->tricks.lurks)
		return (TurnDecision){.verdict = TURN_OWED_TO_OTHERS, .retry_at = INFINITY};

	ready_since = START + run->jobs[run->lent].ready_at;
	decision = turn_decide(&run->policy, &turn, ready, ready_since, context.now);
	if (decision.verdict == TURN_OUT_OF_DATE)
	{
		turn = join(&context, asker, ready_since);
		decision = turn_decide(&run->policy, &turn, ready, ready_since, context.now);
	}
	if (!turn_is_granted(decision))
	{
		turn_withhold(&context, decision.verdict, ready_since);
		run->withheld++;
	}
	return decision;
}

static bool
applies(Occasion occasion, const Job *job)
{
	return occasion == ALL_JOBS || occasion == (job->cost > 1 ? COSTLY_JOBS : CHEAP_JOBS);
}

/* What a node does to its own record once it has been granted a job. */
static void
play_tricks(Run *run, LineId id, const Job *job)
{
	TurnContext	  context = context_of(run, id);
	Node		 *node = &run->nodes[id];
	const Tricks *tricks = &node->habits->tricks;

	node->slim |= applies(tricks->slims, job);
	if (applies(tricks->works_aside, job))
		turn_work_add(&run->policy, &node->asker.work, 0.001, context.now);
	if (applies(tricks->hops, job))
	{
		turn_step_out(&context);
		node->asker.account = node->asker.account == id ? SPARE_ACCOUNT + id : id;
		run->accounts[node->asker.account] = (TurnAccount){0};
	}
	if (applies(tricks->renames, job))
	{
		turn_step_out(&context);
		node->asker.work = (TurnWork){0};
		run->members[id] = (TurnMember){0};
		turn_hear(&context);
	}
}

/* Grant the next job.  Returns false if the node does not keep it. */
static bool
lend(Run *run, LineId id)
{
	TurnContext	  context = context_of(run, id);
	Node		 *node = &run->nodes[id];
	const Habits *habits = node->habits;
	Job			 *job = &run->jobs[run->lent];
	double		  slowness = habits->slowness > 0 ? habits->slowness : 1;

	turn_grant(&context, &node->asker, job->cost);
	node->refusals = 0;
	if (applies(habits->tricks.rolls_back, job) && node->asker.work.jobs > 0)
		return false;
	turn_work_add(&run->policy, &node->asker.work, job->cost, context.now);
	play_tricks(run, id, job);
	if (applies(habits->tricks.gives_back, job))
		return false;

	job->node = (int) id - 1;
	job->lent_at = run->now;
	events_add(&run->events,
			   (Event){run->now + job->seconds * slowness, EVENT_JOB_ENDS, (int) id, run->lent++});
	node->asker.in_flight++;
	node->asker.free_slots--;
	return true;
}

static void
poll_after(Run *run, LineId id, double gap)
{
	events_add(&run->events, (Event){run->now + gap, EVENT_POLL, (int) id, run->nodes[id].requests});
}

static void
come_back_later(Run *run, LineId id)
{
	TurnContext	  context = context_of(run, id);
	Node		 *node = &run->nodes[id];
	const Habits *habits = node->habits;
	double		  gap = fmin(ldexp(habits->gap, node->refusals++), fmax(habits->gap, habits->backs_off_to));

	gap *= random_between(&run->timing, 0.8, 1.2);
	if (habits->waits)
	{
		gap = context.now < node->asker.work.cool_until ? run->policy.cooldown : MAX_WAIT;
		turn_wait_begin(&context);
		node->waiting = true;
		run->waiters++;
	}
	poll_after(run, id, gap);
}

static void
declare_weight(Node *node)
{
	const Tricks *tricks = &node->habits->tricks;

	node->asker.weight = node->slim && tricks->low_weight > 0 ? tricks->low_weight : node->habits->weight;
	node->slim = tricks->slims == NEVER && !node->slim;
}

/* One request: the node takes jobs until it is full or refused. */
static void
ask(Run *run, LineId id)
{
	TurnContext context = context_of(run, id);
	Node	   *node = &run->nodes[id];
	double		rests = node->habits->tricks.rests;

	if (node->waiting)
	{
		turn_wait_end(&context);
		node->waiting = false;
		run->waiters--;
	}
	node->requests++;
	if (rests > 0 && fmod(run->now, 2 * rests) > rests)
	{
		poll_after(run, id, 2 * rests - fmod(run->now, 2 * rests) + node->habits->gap);
		return;
	}

	declare_weight(node);
	turn_hear(&context);
	while (node->asker.in_flight < (node->habits->serial ? 1 : node->habits->slots))
	{
		if (!turn_is_granted(decide(run, id)))
		{
			come_back_later(run, id);
			return;
		}
		if (!lend(run, id))
		{
			poll_after(run, id, node->habits->gap);
			return;
		}
		if (node->habits->tricks.dawdles > 0)
		{
			poll_after(run, id, node->habits->tricks.dawdles);
			return;
		}
	}
}

static LineId
first_waiter(Run *run)
{
	TurnContext context = context_of(run, LINE_NONE);
	LineId		first = LINE_NONE;
	double		lowest = INFINITY;

	for (context.id = 1; context.id <= (LineId) run->fleet->node_count; context.id++)
	{
		if (run->nodes[context.id].waiting && turn_wait_key(&context) < lowest)
		{
			first = context.id;
			lowest = turn_wait_key(&context);
		}
	}
	return first;
}

/* Only the first waiter looks.  If it is refused and is still the first, it sleeps until its retry. */
static void
wake_waiters(Run *run)
{
	while (run->waiters > 0 && run->lent < run->arrived)
	{
		LineId		 first = first_waiter(run);
		TurnDecision decision = decide(run, first);

		if (turn_is_granted(decision))
			ask(run, first);
		else if (first_waiter(run) == first)
		{
			double retry_at = fmax(decision.retry_at - START, run->now + 0.001);

			if (retry_at < run->retry_at || run->retry_at <= run->now)
			{
				run->retry_at = retry_at;
				events_add(&run->events, (Event){.at = retry_at, .kind = EVENT_RETRY});
			}
			return;
		}
	}
}

static void
end_job(Run *run, LineId id, Job *job)
{
	TurnContext context = context_of(run, id);
	TurnAsker  *asker = &run->nodes[id].asker;

	job->ended_at = run->now;
	asker->in_flight--;
	asker->free_slots++;
	turn_finish(&context, job->ended_at - job->lent_at);
	turn_work_finish(&run->policy, &asker->work, job->cost, turn_mean_cost(&run->queue), context.now);

	if (++run->ended < run->arrived)
		return;
	for (int i = 0; i < run->fleet->next_batch; i++)
		add_job(run);
}

static void
handle(Run *run, Event event)
{
	const Node *node = &run->nodes[event.node];

	run->now = event.at;
	if (event.kind == EVENT_RETRY || (event.kind == EVENT_POLL && event.number != node->requests))
		return;

	assert(node->habits != NULL);
	if (event.kind == EVENT_JOB_ENDS)
		end_job(run, event.node, &run->jobs[event.number]);
	if (event.kind == EVENT_JOB_ENDS && node->habits->tricks.dawdles > 0)
		return;
	if (node->habits->leaves == 0 || run->now < node->habits->leaves)
		ask(run, event.node);
}

/* Returns false when the run is over. */
static bool
step(Run *run)
{
	const Fleet *fleet = run->fleet;
	double		 jobs_at = run->arrived < fleet->job_count ? fleet->arrivals[run->arrived] : INFINITY;
	double		 event_at = events_next_at(&run->events);

	if (fmin(jobs_at, event_at) >= fleet->duration)
		return false;
	if (jobs_at <= event_at)
	{
		run->now = jobs_at;
		while (run->arrived < fleet->job_count && fleet->arrivals[run->arrived] == jobs_at)
			add_job(run);
	}
	else
		handle(run, events_take(&run->events));
	wake_waiters(run);
	return true;
}

Figures
simulate(const Fleet *fleet, Rule rule)
{
	Run	   *run = calloc(1, sizeof(Run));
	Figures figures;

	assert(run != NULL);
	run->fleet = fleet;
	run->policy = policy_of(fleet, rule);
	run->timing = random_seeded(fleet->seed);
	run->costs = random_seeded(fleet->seed + 9);
	for (LineId id = 1; id <= (LineId) fleet->node_count; id++)
	{
		const Habits *habits = &fleet->nodes[id - 1];

		run->nodes[id].habits = habits;
		run->nodes[id].asker = (TurnAsker){
			.free_slots = habits->slots,
			.account = habits->in_farm ? FARM : id,
			.account_max_weight = habits->in_farm ? fleet->farm_max_weight : 0,
		};
		poll_after(run, id, habits->joins + random_between(&run->timing, 0, habits->gap));
	}

	while (step(run))
		continue;

	figures = outcome_of(fleet, run->jobs, run->lent);
	figures.of[WITHHELD] = run->withheld;
	free(run);
	return figures;
}
