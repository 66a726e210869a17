/*
 * lapse_test.c
 *     When places lapse, and what waiting changes.
 */
#include <math.h>
#include <string.h>

#include "check.h"
#include "desk.h"

/* The line loses one node after this much more silence, and no sooner. */
static void
check_lapses_after(Desk desk, double seconds)
{
	int64_t length = turn_line_length(&desk.queue);

	desk.now += seconds - 0.001;
	CHECK_EQUAL(desk_tidy(&desk, INFINITY), length);
	desk.now += 0.002;
	CHECK_EQUAL(desk_tidy(&desk, INFINITY), length - 1);
}

static Desk
desk_after_gap(double gap)
{
	Desk desk = desk_new();

	desk_ask(&desk, A);
	desk.now += gap;
	desk_ask(&desk, A);
	return desk;
}

static void
a_place_lasts_max_hold_until_a_gap_is_known(void)
{
	Desk desk = desk_new();

	desk_ask(&desk, A);
	check_lapses_after(desk, 30);
}

static void
a_place_lasts_three_gaps_within_bounds(void)
{
	check_lapses_after(desk_after_gap(2.3), 6.9);
	check_lapses_after(desk_after_gap(0.01), 1);
	check_lapses_after(desk_after_gap(200), 300);
}

static void
a_request_out_of_step_does_not_bring_the_lapse_forward(void)
{
	Desk desk = desk_after_gap(5);

	desk.now += 0.25;
	desk_ask(&desk, A);
	check_lapses_after(desk, 14.75);

	for (int request = 0; request < 60; request++)
	{
		desk.now += 0.25;
		desk_ask(&desk, A);
	}
	check_lapses_after(desk, 1);
}

static void
a_request_that_does_not_join_still_sets_the_lapse(void)
{
	Desk desk = desk_new();

	desk_ask(&desk, A);
	desk.now += 1;
	desk_call(&desk, A, turn_hear);
	check_lapses_after(desk, 3);
}

static void
time_spent_on_a_job_is_no_polling_gap(void)
{
	Desk desk = desk_after_gap(2);

	desk_grant(&desk, A, 1);
	desk.now += 90;
	desk_ask(&desk, A);
	check_lapses_after(desk, 6);
}

static void
an_overdue_place_lapses_when_its_node_returns(void)
{
	Desk desk = desk_after_gap(1);

	desk_serve(&desk, B, 15, 1);
	desk.now += 2.9;
	CHECK(desk_peek(&desk, A).standing < 1);
	desk.now += 0.2;
	CHECK(desk_ask(&desk, A).standing > 6);
}

static void
silent_places_lapse_while_a_job_is_held(void)
{
	Desk   desk = desk_after_gap(100);
	double ready_since;

	desk.now += 20;
	ready_since = desk.now;
	CHECK(!desk_offer(&desk, B, 1, ready_since));
	desk.now += 14.5;
	CHECK(!desk_offer(&desk, B, 1, ready_since));
	desk.now += 0.5;
	CHECK_EQUAL(desk_tidy(&desk, desk.now), 2);
	CHECK(desk_offer(&desk, B, 1, ready_since));
}

static void
a_place_heard_lately_survives_a_held_job(void)
{
	Desk   desk = desk_after_gap(100);
	double ready_since = desk.now;

	CHECK(!desk_offer(&desk, B, 1, ready_since));
	desk.now += 7;
	desk_ask(&desk, A);
	desk.now += 14.5;
	CHECK(!desk_offer(&desk, B, 1, ready_since));
	desk.now += 0.5;
	CHECK(desk_offer(&desk, B, 1, ready_since));
}

static void
a_place_lasts_until_the_last_of_its_waits_ends(void)
{
	Desk desk = desk_after_gap(0.1);

	desk_call(&desk, A, turn_wait_begin);
	desk_call(&desk, A, turn_wait_begin);
	CHECK(!desk_offer(&desk, B, 1, START));
	desk_call(&desk, A, turn_wait_end);
	desk.now += 1000;
	CHECK_EQUAL(desk_tidy(&desk, START), 1);
	desk_call(&desk, A, turn_wait_end);
	check_lapses_after(desk, 1);
}

static void
wait_and_ask_again(Desk *desk, double pause)
{
	desk_call(desk, A, turn_wait_begin);
	desk->now += 2;
	desk_call(desk, A, turn_wait_end);
	desk->now += pause;
	desk_ask(desk, A);
}

static void
the_gap_of_a_waiting_node_runs_from_the_end_of_its_wait(void)
{
	Desk desk = desk_new();

	desk_ask(&desk, A);
	wait_and_ask_again(&desk, 0.001);
	check_lapses_after(desk, 1);
	wait_and_ask_again(&desk, 4);
	check_lapses_after(desk, 12);
	for (int wait = 0; wait < 6; wait++)
		wait_and_ask_again(&desk, 0.001);
	check_lapses_after(desk, 1);
}

/* A stands at 2, or at 3 in its cooldown, and B at 2.25. */
static Desk
desk_with_cooldown(void)
{
	Desk desk = desk_new();

	desk.policy.cooldown = 1;
	desk.nodes[B].weight = 0.8;
	desk_serve(&desk, A, 1, 1);
	desk_ask(&desk, A);
	CHECK_EQUAL(desk_ask(&desk, B).ahead, 0);
	return desk;
}

static void
a_waiting_node_moves_up_when_its_cooldown_ends(void)
{
	Desk desk = desk_with_cooldown();

	desk_call(&desk, A, turn_wait_begin);
	desk.now = START + 0.999;
	CHECK(desk_offer(&desk, B, 1, START));
	desk.now = START + 1;
	CHECK(!desk_offer(&desk, B, 1, START));
}

static void
a_polling_node_moves_up_when_it_next_asks(void)
{
	Desk desk = desk_with_cooldown();

	desk.now += 2;
	CHECK(desk_offer(&desk, B, 1, START));
	CHECK_EQUAL(desk_ask(&desk, A).ahead, 0);
}

static void
tidying_keeps_to_its_budget(void)
{
	Desk		desk = desk_new();
	TurnContext context;

	for (LineId id = 1; id <= 10; id++)
		desk_ask(&desk, id);
	desk.now += 31;
	context = desk_context(&desk, LINE_NONE);
	CHECK(turn_tidy(&context, INFINITY, 0));
	CHECK(turn_tidy(&context, INFINITY, 4));
	CHECK_EQUAL(turn_line_length(&desk.queue), 6);
	CHECK(!turn_tidy(&context, INFINITY, 6));
}

/* B waits for a job that is kept for A, sleeping as told.  Returns how long that takes. */
static double
sleep_until_granted(Desk desk)
{
	double ready_since = desk.now;

	desk_ask(&desk, B);
	desk_call(&desk, B, turn_wait_begin);
	for (int wakes = 0; wakes <= 4; wakes++)
	{
		TurnDecision decision = desk_decide(&desk, B, 1, ready_since);

		if (turn_is_granted(decision))
			return desk.now - ready_since;
		desk.now = decision.retry_at;
	}
	return INFINITY;
}

static void
sleeping_until_the_next_change_neither_spins_nor_oversleeps(void)
{
	Desk desk = desk_after_gap(100);

	CHECK_NEAR(sleep_until_granted(desk_after_gap(2.3)), 6.9, 1e-5);
	CHECK_EQUAL(sleep_until_granted(desk), 15);
	desk_call(&desk, A, turn_wait_begin);
	CHECK_EQUAL(sleep_until_granted(desk), 30);
}

static void
a_clock_set_back_does_not_prolong_a_hold(void)
{
	Desk desk = desk_after_gap(1);

	CHECK(!desk_offer(&desk, B, 1, desk.now));
	desk.now -= 1;
	CHECK(!desk_offer(&desk, B, 1, desk.now));
	desk.now -= 86400;
	CHECK(desk_offer(&desk, B, 1, desk.now));
}

/* What makes a refusal cheap in a long line. */
static void
a_punctual_request_changes_few_summaries(void)
{
	Desk desk = desk_new();
	int	 changed = 0;

	for (int request = 0; request < 20 * DESK_NODES; request++)
	{
		LinePlace	before[DESK_NODES + 1];
		TurnContext context;

		memcpy(before, desk.places, sizeof(before));
		desk.now += 3.0 / DESK_NODES;
		desk_ask(&desk, 1 + request * 7 % DESK_NODES);
		if (request < 10 * DESK_NODES)
			continue;
		for (int id = 1; id <= DESK_NODES; id++)
			changed += before[id].earliest.at[LINE_DUE] != desk.places[id].earliest.at[LINE_DUE];
		context = desk_context(&desk, LINE_NONE);
		CHECK(!turn_tidy(&context, INFINITY, 0));
	}
	CHECK(changed <= 10 * DESK_NODES);
}

void
lapse_tests(void)
{
	RUN(a_place_lasts_max_hold_until_a_gap_is_known);
	RUN(a_place_lasts_three_gaps_within_bounds);
	RUN(a_request_out_of_step_does_not_bring_the_lapse_forward);
	RUN(a_request_that_does_not_join_still_sets_the_lapse);
	RUN(time_spent_on_a_job_is_no_polling_gap);
	RUN(an_overdue_place_lapses_when_its_node_returns);
	RUN(silent_places_lapse_while_a_job_is_held);
	RUN(a_place_heard_lately_survives_a_held_job);
	RUN(a_place_lasts_until_the_last_of_its_waits_ends);
	RUN(the_gap_of_a_waiting_node_runs_from_the_end_of_its_wait);
	RUN(a_waiting_node_moves_up_when_its_cooldown_ends);
	RUN(a_polling_node_moves_up_when_it_next_asks);
	RUN(tidying_keeps_to_its_budget);
	RUN(sleeping_until_the_next_change_neither_spins_nor_oversleeps);
	RUN(a_clock_set_back_does_not_prolong_a_hold);
	RUN(a_punctual_request_changes_few_summaries);
}
