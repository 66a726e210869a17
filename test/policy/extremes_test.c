/*
 * extremes_test.c
 *     Random calls in any order, with the wildest settings, costs, weights and clocks.
 */
#include <math.h>
#include <string.h>

#include "check.h"
#include "desk.h"
#include "random.h"

#define NODES 12

static bool
one_in(Random *random, int chances)
{
	return random_below(random, chances) == 0;
}

static void
change_policy(Desk *desk, Random *random)
{
	desk->policy.strategy = one_in(random, 2) ? STRATEGY_BALANCED : (Strategy) random_below(random, 3);
	desk->policy.half_life = one_in(random, 4) ? 0.001 : random_magnitude(random, 0.001, 1e9);
	desk->policy.cooldown = one_in(random, 4) ? 0 : random_magnitude(random, 0.001, 1e6);
	desk->policy.max_hold = one_in(random, 8) ? 0 : random_magnitude(random, 0.001, 1e6);
	desk->policy.patience = one_in(random, 2) ? 0 : random_magnitude(random, 0.001, 1e6);
	desk->policy.account_power = one_in(random, 2) ? 1 : random_below(random, 4) / 4.0;
	desk->policy.offline_after = one_in(random, 8) ? 0 : random_magnitude(random, 0.001, 1e6);
}

static void
move_clock(Desk *desk, Random *random)
{
	if (one_in(random, 200))
		desk->now += random_magnitude(random, 1, 1e9);
	else if (one_in(random, 100))
		desk->now = fmax(desk->now - random_magnitude(random, 0.001, 1e8), 1e8);
	else if (one_in(random, 2))
		desk->now += random_magnitude(random, 1e-6, 1);
}

static void
change_node(Desk *desk, Random *random, LineId id, double cost)
{
	TurnAsker *node = &desk->nodes[id];

	if (one_in(random, 10))
		node->weight = random_magnitude(random, 1e-3, 1e6);
	if (one_in(random, 10))
		node->free_slots = (int32_t) random_magnitude(random, 1.5, 2e9);
	if (one_in(random, 10))
		node->in_flight = (int32_t) random_magnitude(random, 0.5, 2e9);
	if (one_in(random, 10))
		node->account = random_below(random, 4);
	if (one_in(random, 10))
		node->account_max_weight = one_in(random, 4) ? random_magnitude(random, 1e-6, 1e6) : 0;
	if (one_in(random, 10))
		desk_finish(desk, id, one_in(random, 4) ? -1 : random_magnitude(random, 1e-9, 1e9));
	if (one_in(random, 20))
		turn_work_add(&desk->policy, &node->work, cost, desk->now);
	if (one_in(random, 20))
		turn_work_finish(&desk->policy, &node->work, cost, turn_mean_cost(&desk->queue), desk->now);
}

static void
check_request(Desk *desk, LineId id)
{
	static Desk before;
	Turn		foreseen;
	Turn		turn;

	memcpy(&before, desk, sizeof(Desk));
	foreseen = desk_peek(desk, id);
	CHECK(memcmp((const char *) &before, (const char *) desk, sizeof(Desk)) == 0);

	turn = desk_ask(desk, id);
	CHECK(isfinite(turn.standing) && isfinite(turn.pace));
	CHECK(turn.ahead >= 0 && turn.ahead < NODES);
	CHECK(turn.turns >= turn.ahead && turn.owed >= 0 && turn.owed <= turn.ahead * LINE_MAX_SLOTS);
	CHECK(foreseen.in_cooldown == turn.in_cooldown);
	CHECK_NEAR(foreseen.standing, turn.standing, 1e-6 * fabs(turn.standing));
	CHECK_EQUAL(foreseen.ahead, turn.ahead);

	/* The two add in different orders, which shows once a turn is below a standing's last digit. */
	if (fabs(turn.standing) < 1e6 * fmin(turn_mean_cost(&desk->queue), 1e6) &&
		fabs(before.places[id].key) <= 1e3 * fabs(desk->places[id].key))
		CHECK_EQUAL(foreseen.owed, turn.owed);
}

static void
check_tidy(Desk *desk, double ready_since)
{
	TurnContext context = desk_context(desk, LINE_NONE);

	CHECK(desk_tidy(desk, ready_since) >= 0);
	CHECK(!turn_tidy(&context, ready_since, 0));
}

static void
check_finite(const Desk *desk)
{
	const Line *line = &desk->queue.line;
	LineSums	all = line_up_to(line, desk->places, INFINITY, 1);

	CHECK_EQUAL(all.count, line->length);
	CHECK(isfinite(all.moment) && isfinite(desk->queue.level) && isfinite(desk->queue.mean_cost));
	for (LineId id = 1; id <= NODES; id++)
		CHECK(isfinite(desk->members[id].offset) && isfinite(desk->nodes[id].work.load));
}

static void
check_account_weights(const Desk *desk)
{
	double weights[NODES + 1] = {0};

	for (LineId id = 1; id <= NODES; id++)
	{
		const TurnMember *member = &desk->members[id];

		if (member->pooled && turn_era_is_live(&desk->queue, member->era) &&
			line_is_linked(&desk->places[id]))
			weights[member->account] += member->weight;
	}
	for (TurnAccountId id = 1; id <= NODES; id++)
	{
		if (turn_era_is_live(&desk->queue, desk->accounts[id].era))
			CHECK_NEAR(desk->accounts[id].line_weight, weights[id], 1e-7);
		else
			CHECK_EQUAL(weights[id], 0);
	}
}

static void
forget_node(Desk *desk, LineId id)
{
	desk_call(desk, id, turn_step_out);
	desk->members[id] = (TurnMember){0};
	desk->nodes[LINE_NONE] = desk->nodes[id];
	CHECK_EQUAL(desk_peek(desk, LINE_NONE).standing, desk_peek(desk, id).standing);
	CHECK_EQUAL(desk_peek(desk, LINE_NONE).owed, desk_peek(desk, id).owed);
}

static void
random_call(Desk *desk, Random *random, LineId id, double cost)
{
	double ready_since = one_in(random, 3) ? INFINITY : desk->now - random_magnitude(random, 0.001, 1000);
	int	   call = random_below(random, 20);

	if (call < 12)
		check_request(desk, id);
	if (call < 4 || call == 12)
		desk_grant(desk, id, cost);
	else if (call == 4)
		desk_call(desk, id, turn_wait_begin);
	else if (call == 13 && desk->members[id].waits > 0)
		desk_call(desk, id, turn_wait_end);
	else if (call == 14)
		forget_node(desk, id);
	else if (call == 15 && ready_since != INFINITY)
	{
		TurnDecision decision = desk_decide(desk, id, 1, ready_since);

		CHECK(turn_is_granted(decision) || decision.retry_at >= desk->now);
	}
	else if (call == 16)
		desk_call(desk, id, turn_set_busy);
	else if (call > 16)
		check_tidy(desk, ready_since);
}

static void
numbers_stay_finite_and_a_peek_foretells_the_request(void)
{
	for (uint32_t seed = 1; seed <= 200 && !check_failed(); seed++)
	{
		Random random = random_seeded(seed);
		Desk   desk = desk_new();

		for (int step = 0; step < 1500 && !check_failed(); step++)
		{
			LineId id = 1 + random_below(&random, NODES);
			double cost = random_magnitude(&random, 1e-6, 1e12);

			if (step == 0 || one_in(&random, 500))
				change_policy(&desk, &random);
			move_clock(&desk, &random);
			change_node(&desk, &random, id, cost);
			random_call(&desk, &random, id, cost);
			check_finite(&desk);
			check_account_weights(&desk);
		}
	}
}

/* Three nodes of weights 1, 2 and 4 times `unit` all ask for each of 1,400 jobs. */
static void
check_shares(Desk *desk, double unit, double cost)
{
	int jobs[4] = {0};

	for (int job = 0; job < 1400; job++)
	{
		LineId first = LINE_NONE;

		desk->now += fmin(desk->policy.half_life / 100, 0.1);
		for (LineId id = A; id <= C; id++)
		{
			desk->nodes[id].weight = unit * (1 << (id - 1));
			desk_ask(desk, id);
		}
		for (LineId id = A; id <= C; id++)
			first = desk_peek(desk, id).owed == 0 ? id : first;
		desk_serve(desk, first, 1, cost);
		jobs[first]++;
	}
	CHECK_NEAR(jobs[A], 200, 15);
	CHECK_NEAR(jobs[B], 400, 15);
	CHECK_NEAR(jobs[C], 800, 15);
}

static void
shares_follow_weight_at_any_scale_and_across_steps_of_the_clock(void)
{
	static const double half_lives[] = {0.001, 3600, 3e8};

	for (int i = 0; i < 4 * lengthof(half_lives); i++)
	{
		Desk   desk = desk_new();
		double unit = i & 1 ? 1e-3 : 2.5e5;
		double cost = i & 2 ? 1e-6 : 1e12;

		desk.policy.half_life = half_lives[i / 4];
		check_shares(&desk, unit, cost);
		desk.now += 1e9;
		check_shares(&desk, unit, cost);
		desk.now -= 86400;
		check_shares(&desk, unit, cost);
	}
}

void
extremes_tests(void)
{
	RUN(numbers_stay_finite_and_a_peek_foretells_the_request);
	RUN(shares_follow_weight_at_any_scale_and_across_steps_of_the_clock);
}
