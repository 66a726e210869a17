/*
 * account_test.c
 *     What the nodes of one account share.
 */
#include "check.h"
#include "desk.h"

#define CHECK_STANDING(desk, id, expected) CHECK_NEAR(desk_ask(desk, id).standing, expected, 1e-6)

/* A, B and C are of account 1, and D of account 2. */
static Desk
desk_with_accounts(double power)
{
	Desk desk = desk_new();

	desk.policy.account_power = power;
	for (LineId id = A; id <= D; id++)
		desk.nodes[id].account = id == D ? 2 : 1;
	desk_serve(&desk, D, 1, 1);
	return desk;
}

static bool
is_clear(Desk *desk, TurnAccountId id)
{
	TurnContext context = desk_context(desk, LINE_NONE);

	return turn_account_is_clear(&context, id);
}

static void
at_full_power_the_nodes_of_an_account_stand_alone(void)
{
	Desk desk = desk_with_accounts(1);

	desk_ask(&desk, B);
	desk_serve(&desk, A, 3, 1);
	CHECK_STANDING(&desk, A, 5);
	CHECK_STANDING(&desk, B, 2);
	CHECK(is_clear(&desk, 1));
}

static void
below_full_power_an_account_has_one_standing_and_a_lesser_weight(void)
{
	Desk desk = desk_with_accounts(0.5);

	desk.nodes[B].weight = 15;
	CHECK_STANDING(&desk, A, 2);
	CHECK_STANDING(&desk, B, 2);
	CHECK_NEAR(desk.places[B].weight, 4 * 15 / 16.0, 1e-6);
	desk_serve(&desk, A, 2, 1);
	CHECK_STANDING(&desk, B, 2 + 2 / 4.0);

	/* Only nodes in the line count. */
	desk_call(&desk, B, turn_step_out);
	desk_serve(&desk, A, 1, 1);
	CHECK_STANDING(&desk, C, 2.5 + 1);
}

static void
a_max_weight_holds_however_many_nodes_share_it(void)
{
	Desk desk = desk_with_accounts(1);

	for (LineId id = D + 1; id <= DESK_NODES; id++)
	{
		desk.nodes[id] =
			(TurnAsker){.weight = 16, .free_slots = 1, .account = 1, .account_max_weight = 0.125};
		CHECK_STANDING(&desk, id, 1 + 8);
	}
	desk_serve(&desk, DESK_NODES, 1, 1);
	CHECK_STANDING(&desk, D + 1, 9 + 8);
}

static void
a_new_name_inherits_the_largest_debt_of_its_account(void)
{
	for (int power = 0; power <= 1; power++)
	{
		Desk desk = desk_with_accounts(power);

		desk_ask(&desk, B);
		desk_serve(&desk, A, 1, 20);
		CHECK(!is_clear(&desk, 1));
		CHECK_STANDING(&desk, C, 2 + 20);

		desk.nodes[D + 1].account = 1;
		desk_serve(&desk, B, 1, 1);
		CHECK_STANDING(&desk, D + 1, power == 1 ? 22 : 23);

		desk.now += 5 * desk.policy.half_life;
		CHECK(is_clear(&desk, 1));
	}
}

static void
a_node_takes_its_debt_to_another_account(void)
{
	Desk desk = desk_with_accounts(0);

	desk_serve(&desk, A, 1, 20);
	desk.nodes[A].account = 2;
	CHECK_STANDING(&desk, A, 22);
	desk.nodes[A].account = 3;
	CHECK_STANDING(&desk, A, 22);
	CHECK_EQUAL(desk.accounts[2].line_weight, 0);
	CHECK_STANDING(&desk, B, 22);
}

static void
a_change_of_power_keeps_what_is_owed(void)
{
	Desk desk = desk_with_accounts(1);

	desk_ask(&desk, B);
	desk_serve(&desk, A, 1, 20);
	desk.policy.account_power = 0;
	CHECK_STANDING(&desk, B, 22);
	desk_serve(&desk, B, 1, 5);
	desk.policy.account_power = 1;
	CHECK_STANDING(&desk, B, 27);
	CHECK_STANDING(&desk, B, 27);
}

static void
accounts_placed_before_the_first_job_are_measured_in_its_cost(void)
{
	Desk desk = desk_new();

	desk.policy.account_power = 0;
	desk.nodes[A].account = 1;
	desk_ask(&desk, A);
	desk_serve(&desk, B, 1, 0.001);
	CHECK_STANDING(&desk, A, 0.001);
}

static void
an_account_decays_across_epochs(void)
{
	for (int second = 0; second < 520; second++)
	{
		Desk desk = desk_new();

		desk.policy.account_power = 0;
		desk.policy.half_life = 1;
		desk.now += second;
		desk.nodes[A].account = desk.nodes[B].account = 1;
		desk_serve(&desk, A, 7, 1);
		desk.now += 2;
		CHECK_STANDING(&desk, B, 8 / 4.0);
	}
}

void
account_tests(void)
{
	RUN(at_full_power_the_nodes_of_an_account_stand_alone);
	RUN(below_full_power_an_account_has_one_standing_and_a_lesser_weight);
	RUN(a_max_weight_holds_however_many_nodes_share_it);
	RUN(a_new_name_inherits_the_largest_debt_of_its_account);
	RUN(a_node_takes_its_debt_to_another_account);
	RUN(a_change_of_power_keeps_what_is_owed);
	RUN(accounts_placed_before_the_first_job_are_measured_in_its_cost);
	RUN(an_account_decays_across_epochs);
}
