/*
 * simulation.c
 *     Runs a fleet against the turn rule, event by event, calling it as the server does.
 *
 * The seed decides when nodes poll and how long jobs take and cost; the nodes
 * and the arrivals belong to the fleet.
 */
#include "simulation.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "defaults.h"
#include "policy/turn.h"
#include "random.h"

#define MAX_EVENTS 65536
#define MAX_WAIT   2.0

typedef struct Event
{
	double at;
	LineId id;
	int	   request; /* a poll is void if the node has asked since this request */
	double cost;	/* of the job that ends; 0 for a poll */
} Event;

typedef struct Node
{
	const Habits *habits;
	TurnWork	  row;
	int			  busy;
	int			  requests;
	int			  refusals; /* since its last grant */
	bool		  waiting;
	double		  jobs;
	double		  cost;
} Node;

typedef struct Run
{
	const Fleet	 *fleet;
	const Policy *policy;
	Random		  timing;
	Random		  costs;
	double		  now;
	TurnQueue	  queue;
	LinePlace	  places[MAX_NODES + 1];
	TurnMember	  members[MAX_NODES + 1];
	Node		  nodes[MAX_NODES + 1];
	int			  waiters;
	Event		  events[MAX_EVENTS]; /* a binary heap */
	int			  event_count;
	int			  arrived;
	int			  granted;
	double		  waits[MAX_JOBS];
	int			  wait_count;
	Figures		  figures;
} Run;

static void
schedule(Run *run, Event event)
{
	int hole = run->event_count++;

	assert(hole < MAX_EVENTS);
	for (; hole > 0 && event.at < run->events[(hole - 1) / 2].at; hole = (hole - 1) / 2)
		run->events[hole] = run->events[(hole - 1) / 2];
	run->events[hole] = event;
}

static Event
take_event(Run *run)
{
	Event first = run->events[0];
	Event last = run->events[--run->event_count];
	int	  hole = 0;

	for (int child = 1; child < run->event_count; hole = child, child = 2 * hole + 1)
	{
		if (child + 1 < run->event_count && run->events[child + 1].at < run->events[child].at)
			child++;
		if (last.at <= run->events[child].at)
			break;
		run->events[hole] = run->events[child];
	}
	run->events[hole] = last;
	return first;
}

static TurnContext
context_of(Run *run, LineId id)
{
	return (TurnContext){run->policy, &run->queue, run->places, run->members, id, START + run->now, NULL};
}

static TurnAsker
asker_of(const Node *node)
{
	return (TurnAsker){
		.work = node->row, .weight = node->habits->weight, .free_slots = node->habits->slots - node->busy};
}

static double
ready_since(const Run *run)
{
	return run->granted < run->arrived ? START + run->fleet->arrivals[run->granted] : INFINITY;
}

/* Apply the lapses that are due, join the line, and decide on the next job. */
static TurnDecision
decide(const Run *run, const TurnContext *context, const TurnAsker *asker, double lapse_for)
{
	Turn turn;

	while (turn_tidy(context, lapse_for, 8))
		continue;
	turn = turn_join(context, asker);
	turn.tidied = lapse_for != INFINITY;
	return turn_decide(run->policy, &turn, run->arrived - run->granted, ready_since(run), context->now);
}

/* In the server's order: join the line before looking at the jobs, and say whether the next job is this node's. */
static bool
has_turn(Run *run, LineId id)
{
	TurnContext	 context = context_of(run, id);
	TurnAsker	 asker = asker_of(&run->nodes[id]);
	TurnDecision decision;

	if (run->granted == run->arrived)
	{
		while (turn_tidy(&context, INFINITY, 8))
			continue;
		turn_enter(&context, &asker);
		return false;
	}
	decision = decide(run, &context, &asker, INFINITY);
	if (decision.verdict == TURN_OUT_OF_DATE)
		decision = decide(run, &context, &asker, ready_since(run));
	if (turn_is_granted(decision))
		return true;
	turn_withhold(&context, decision.verdict, ready_since(run));
	run->figures.of[WITHHELD]++;
	return false;
}

static double
draw_cost(Run *run)
{
	if (!run->fleet->heavy_tail)
		return 1;
	return fmin(pow(1 - random_between(&run->costs, 0, 1), -1 / 1.2), 500) / 4.5;
}

static void
lend(Run *run, LineId id)
{
	TurnContext context = context_of(run, id);
	Node	   *node = &run->nodes[id];
	TurnAsker	asker = asker_of(node);
	double		cost = draw_cost(run);
	double		takes = run->fleet->job_seconds * cost * random_between(&run->timing, 0.5, 1.5);

	turn_grant(&context, &asker, cost);
	turn_work_add(run->policy, &node->row, cost, context.now);
	schedule(run, (Event){.at = run->now + takes, .id = id, .cost = cost});
	if (run->now >= run->fleet->warm_up)
	{
		node->jobs++;
		node->cost += cost;
		run->waits[run->wait_count++] = context.now - ready_since(run);
	}
	run->granted++;
	node->busy++;
	node->refusals = 0;

	if (node->habits->renames)
	{
		node->row = (TurnWork){0};
		run->members[id] = (TurnMember){0};
		turn_hear(&context);
	}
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
		gap = context.now < node->row.cool_until ? run->policy->cooldown : MAX_WAIT;
		turn_wait_begin(&context);
		node->waiting = true;
		run->waiters++;
	}
	schedule(run, (Event){.at = run->now + gap, .id = id, .request = node->requests});
}

/* One request: the node takes jobs until it is full or refused. */
static void
ask(Run *run, LineId id)
{
	TurnContext context = context_of(run, id);
	Node	   *node = &run->nodes[id];

	if (node->waiting)
	{
		turn_wait_end(&context);
		node->waiting = false;
		run->waiters--;
	}
	node->requests++;
	turn_hear(&context);
	while (node->busy < (node->habits->serial ? 1 : node->habits->slots))
	{
		if (!has_turn(run, id))
		{
			come_back_later(run, id);
			return;
		}
		lend(run, id);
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

static void
wake_waiters(Run *run)
{
	while (run->waiters > 0 && run->granted < run->arrived)
	{
		LineId first = first_waiter(run);

		if (!has_turn(run, first))
			return;
		ask(run, first);
	}
}

static void
handle(Run *run, Event event)
{
	Node *node = &run->nodes[event.id];

	assert(node->habits != NULL);
	run->now = event.at;
	if (event.cost > 0)
	{
		node->busy--;
		run->figures.of[DONE] += run->now >= run->fleet->warm_up;
		turn_work_finish(run->policy, &node->row, event.cost, turn_mean_cost(&run->queue), START + run->now);
	}
	else if (event.request != node->requests)
		return;

	if (node->habits->leaves == 0 || run->now < node->habits->leaves)
		ask(run, event.id);
}

/* Returns false when the run is over. */
static bool
step(Run *run)
{
	const Fleet *fleet = run->fleet;
	double		 job_at = run->arrived < fleet->job_count ? fleet->arrivals[run->arrived] : INFINITY;
	double		 event_at = run->event_count > 0 ? run->events[0].at : INFINITY;

	if (fmin(job_at, event_at) >= fleet->duration)
		return false;
	if (job_at <= event_at)
	{
		run->now = job_at;
		run->arrived++;
	}
	else
		handle(run, take_event(run));
	wake_waiters(run);
	return true;
}

typedef struct Tally
{
	double count;
	double sum;
	double squares;
	double work;
	double weight;
} Tally;

static void
tally(Tally *group, double work, double weight)
{
	group->count++;
	group->sum += work / weight;
	group->squares += (work / weight) * (work / weight);
	group->work += work;
	group->weight += weight;
}

static double
jain_index(const Tally *group)
{
	return group->sum * group->sum / (group->count * group->squares);
}

static double
share_of(const Tally *group, const Tally *all)
{
	return group->count == 0 ? 0 : group->work / group->weight / (all->work / all->weight);
}

static void
measure_shares(Run *run)
{
	Tally all = {0}, by_jobs = {0}, greedy = {0}, watched = {0};

	for (const Node *node = &run->nodes[1]; node <= &run->nodes[run->fleet->node_count]; node++)
	{
		if (node->habits->leaves != 0)
			continue;
		tally(&all, node->cost, node->habits->weight);
		tally(&by_jobs, node->jobs, node->habits->weight);
		if (node->habits->slots == GREEDY_SLOTS)
			tally(&greedy, node->cost, node->habits->weight);
		if (node->habits->watched)
			tally(&watched, node->cost, node->habits->weight);
		run->figures.of[STARVED] += node->jobs == 0;
	}
	run->figures.of[JAIN] = jain_index(&all);
	run->figures.of[JAIN_OF_JOBS] = jain_index(&by_jobs);
	run->figures.of[GREEDY] = share_of(&greedy, &all);
	run->figures.of[WATCHED] = share_of(&watched, &all);
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
measure_waits(Run *run)
{
	qsort(run->waits, run->wait_count, sizeof(double), compare_doubles);
	run->figures.of[WAIT_P50] = run->waits[run->wait_count / 2];
	run->figures.of[WAIT_P99] = run->waits[(int) (run->wait_count * 0.99)];
}

Figures
simulate(const Fleet *fleet, const Policy *policy, uint32_t seed)
{
	Run	   *run = calloc(1, sizeof(Run));
	Figures figures;

	assert(run != NULL);
	run->fleet = fleet;
	run->policy = policy;
	run->timing = random_seeded(seed);
	run->costs = random_seeded(seed + 9);
	for (LineId id = 1; id <= (LineId) fleet->node_count; id++)
	{
		const Habits *habits = &fleet->nodes[id - 1];

		run->nodes[id].habits = habits;
		schedule(run, (Event){.at = habits->joins + random_between(&run->timing, 0, habits->gap), .id = id});
	}

	while (step(run))
		continue;

	measure_shares(run);
	measure_waits(run);
	figures = run->figures;
	free(run);
	return figures;
}
