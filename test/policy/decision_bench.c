/*
 * decision_bench.c
 *     Nanoseconds that the turn rule takes for a request, in a short line and a long one.
 *
 * Nodes ask in a shuffled order, every few seconds of simulated time, so the
 * long line does not fit in the processor's caches.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "defaults.h"
#include "policy/turn.h"
#include "random.h"

#define MAX_NODES	400000
#define REQUESTS	1200000
#define REPEATS		3
#define POLLING_GAP 3.0
#define TIDY_BUDGET 64

static LinePlace  places[MAX_NODES + 1];
static TurnMember members[MAX_NODES + 1];

/* In the order of asking: a server has the row at hand before it turns to the line. */
static struct
{
	LineId	  id;
	TurnAsker asker;
} nodes[MAX_NODES];

typedef void (*Request)(const TurnContext *context, TurnAsker *asker);

static void
refuse(const TurnContext *context, TurnAsker *asker)
{
	turn_hear(context);
	turn_tidy(context, INFINITY, TIDY_BUDGET);
	turn_enter(context, asker);
}

static void
decide_among(const TurnContext *context, TurnAsker *asker, int64_t ready)
{
	Turn turn;

	turn_hear(context);
	turn_tidy(context, context->now, TIDY_BUDGET);
	turn = turn_join(context, asker);
	if (!turn_is_granted(turn_decide(context->policy, &turn, ready, context->now, context->now)))
	{
		turn_withhold(context, TURN_OWED_TO_OTHERS, context->now);
		return;
	}
	turn_grant(context, asker, 1);
	turn_work_add(context->policy, &asker->work, 1, context->now);
}

static void
withhold(const TurnContext *context, TurnAsker *asker)
{
	decide_among(context, asker, 1);
	if (asker->work.assigned_at == context->now)
		turn_enter(context, asker);
}

static void
grant(const TurnContext *context, TurnAsker *asker)
{
	decide_among(context, asker, INT64_MAX);
}

static void
grant_and_rejoin(const TurnContext *context, TurnAsker *asker)
{
	grant(context, asker);
	turn_enter(context, asker);
}

static void
make_fleet(int count)
{
	Random random = random_seeded(1);

	for (int i = 0; i < count; i++)
	{
		int other = random_below(&random, i + 1);

		nodes[i].id = nodes[other].id;
		nodes[other].id = i + 1;
		nodes[i].asker = (TurnAsker){.weight = random_between(&random, 0.25, 4), .free_slots = 2};
		places[i + 1] = (LinePlace){0};
		members[i + 1] = (TurnMember){0};
	}
}

/* Returns the processor time of one request, in nanoseconds. */
static double
time_requests(TurnContext *context, Request request, int count, int requests)
{
	clock_t began = clock();

	for (int i = 0; i < requests; i++)
	{
		context->id = nodes[i % count].id;
		context->now += POLLING_GAP / count;
		request(context, &nodes[i % count].asker);
	}
	return 1e9 * (double) (clock() - began) / CLOCKS_PER_SEC / requests;
}

static double
best_time(Request request, int count)
{
	Policy		policy = default_policy();
	TurnQueue	queue = {0};
	TurnContext context = {&policy, &queue, places, members, LINE_NONE, START, NULL};
	double		best = INFINITY;

	make_fleet(count);
	time_requests(&context, request == grant ? grant : grant_and_rejoin, count, count);
	time_requests(&context, request, count, count);
	for (int repeat = 0; repeat < REPEATS; repeat++)
		best = fmin(best, time_requests(&context, request, count, REQUESTS));

	if (request != grant && turn_line_length(&queue) < count - 1)
	{
		(void) fprintf(stderr, "the line did not stay full\n");
		exit(EXIT_FAILURE);
	}
	return best;
}

static void
print_row(const char *name, Request request)
{
	printf("%-44s%10.0f", name, best_time(request, 400));
	printf("%15.0f\n", best_time(request, MAX_NODES));
}

int
main(void)
{
	printf("%-44s%10s%15s\n", "ns per request", "400 nodes", "400,000 nodes");
	print_row("refusal: no job is ready", refuse);
	print_row("decision: the job is owed to another", withhold);
	print_row("decision: granted, and back into the line", grant_and_rejoin);
	print_row("decision: granted under a backlog, no line", grant);
	return EXIT_SUCCESS;
}
