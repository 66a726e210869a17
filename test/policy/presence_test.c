/*
 * presence_test.c
 *     Who is counted as online, present and left wanting.
 */
#include <math.h>

#include "check.h"
#include "policy/presence.h"

#define LAPSE_AFTER 6

static void
hear(PresenceQueue *queue, Presence *node, int32_t key, double second)
{
	Policy policy = default_policy();

	presence_hear(&policy, queue, node, key, LAPSE_AFTER, START + second);
}

static int32_t
online(const PresenceQueue *queue, double second)
{
	Policy policy = default_policy();

	return presence_online(&policy, queue, START + second);
}

static void
each_node_counts_once_however_often_it_asks(void)
{
	PresenceQueue queue = {0};
	Presence	  nodes[3] = {0};

	for (int second = 0; second < 1000; second++)
	{
		hear(&queue, &nodes[second % 3], 1 + second % 3, second);
		CHECK_EQUAL(online(&queue, second), fmin(second + 1, 3));
	}
}

static void
a_silent_node_soon_stops_counting(void)
{
	PresenceQueue queue = {0};
	Presence	  stays = {0}, leaves = {0};

	hear(&queue, &leaves, 2, 0);
	for (int second = 0; second <= 300; second++)
		hear(&queue, &stays, 1, second);
	CHECK_EQUAL(online(&queue, 300), 1);
	CHECK_EQUAL(online(&queue, 600), 0);
}

static void
silence_is_credited_up_to_the_lapse_or_offline_after(void)
{
	PresenceQueue queue = {0};
	Presence	  node = {0};

	hear(&queue, &node, 1, 0);
	CHECK_EQUAL(node.present, 0);
	hear(&queue, &node, 1, 1000);
	CHECK_EQUAL(node.present, 300);
	presence_want(&queue, &node, 1);
	hear(&queue, &node, 1, 2000);
	CHECK_EQUAL(node.present, 300 + LAPSE_AFTER);
	hear(&queue, &node, 1, 1999);
	CHECK_EQUAL(node.present, 300 + LAPSE_AFTER);
}

static void
a_node_is_left_wanting_only_when_others_get_what_it_asked_for(void)
{
	PresenceQueue queue = {0};
	Presence	  node = {0}, other = {0};

	hear(&queue, &node, 1, 0);
	presence_want(&queue, &node, 3);
	presence_grant(&queue, &node, 0);
	hear(&queue, &node, 1, 2);
	CHECK_EQUAL(node.wanting, 0);

	for (int job = 0; job < 10; job++)
		presence_grant(&queue, &other, 0);
	hear(&queue, &node, 1, 5);
	CHECK_EQUAL(node.wanting, 3);
	CHECK_EQUAL(node.missed, 2);
	CHECK_EQUAL(node.wanting_from, 2);
	CHECK_EQUAL(node.wanting_until, 5);
}

static void
a_job_is_contested_only_while_another_node_stands_refused(void)
{
	PresenceQueue queue = {0};
	Presence	  node = {0}, other = {0};

	presence_want(&queue, &node, 10);
	presence_want(&queue, &other, 1);
	presence_grant(&queue, &node, START);
	CHECK_EQUAL(node.contested, 0);

	presence_refuse(&queue, START + LAPSE_AFTER);
	presence_grant(&queue, &node, START);
	presence_grant(&queue, &node, START + LAPSE_AFTER);
	CHECK_EQUAL(node.contested, 1);

	presence_grant(&queue, &other, START);
	presence_grant(&queue, &node, START);
	CHECK_EQUAL(node.contested, 1);
}

static void
the_count_of_grants_may_wrap(void)
{
	PresenceQueue queue = {.granted = UINT32_MAX};
	Presence	  node = {0}, other = {0};

	hear(&queue, &node, 1, 0);
	presence_want(&queue, &node, 5);
	presence_grant(&queue, &other, 0);
	presence_grant(&queue, &other, 0);
	hear(&queue, &node, 1, 1);
	CHECK_EQUAL(node.missed, 2);
}

static void
saving_the_figures_loses_no_time(void)
{
	PresenceQueue queue = {0};
	Presence	  node = {0};

	hear(&queue, &node, 1, 0);
	hear(&queue, &node, 1, 4);
	presence_restart(&node);
	hear(&queue, &node, 1, 7);
	CHECK_EQUAL(node.first_at, START + 4);
	CHECK_EQUAL(node.present, 3);
}

static void
a_busy_node_does_not_hide_the_others(void)
{
	PresenceQueue queue = {0};
	Presence	  nodes[2] = {0};
	const int32_t keys[] = {1, 2};

	CHECK(!presence_of_others(&queue, keys, 0, 0));
	hear(&queue, &nodes[1], 2, 0);
	for (int second = 1; second < 50; second++)
		hear(&queue, &nodes[0], 1, second);
	CHECK(presence_of_others(&queue, keys, 1, START));
	CHECK(!presence_of_others(&queue, keys, 1, START + 1));
	CHECK(!presence_of_others(&queue, keys, 2, START));
}

void
presence_tests(void)
{
	RUN(each_node_counts_once_however_often_it_asks);
	RUN(a_silent_node_soon_stops_counting);
	RUN(silence_is_credited_up_to_the_lapse_or_offline_after);
	RUN(a_node_is_left_wanting_only_when_others_get_what_it_asked_for);
	RUN(a_job_is_contested_only_while_another_node_stands_refused);
	RUN(the_count_of_grants_may_wrap);
	RUN(saving_the_figures_loses_no_time);
	RUN(a_busy_node_does_not_hide_the_others);
}
