/*
 * split_test.c
 *     Projects get their share of the nodes' time, whatever their jobs are like.
 */
#include "policy/split.h"

#include <math.h>
#include <string.h>

#include "check.h"
#include "random.h"

#define PROJECTS 3
#define SLOTS	 200
#define HORIZON	 4000.0

/* A project's job lengths are heavy-tailed if its seconds are 0. */
typedef struct Funded
{
	double share;
	double seconds;
	double starts;
} Funded;

typedef struct Slot
{
	double slowness;
	double ends;
	double took;
	LineId project;
} Slot;

static SplitQueue  queue;
static LinePlace   places[PROJECTS + 1];
static SplitMember members[PROJECTS + 1];

static SplitContext *
project(LineId id)
{
	static SplitContext context = {&queue, places, members, LINE_NONE};

	context.id = id;
	return &context;
}

static void
start_afresh(int offering)
{
	queue = (SplitQueue){0};
	memset(places, 0, sizeof(places));
	memset(members, 0, sizeof(members));
	for (int id = 1; id <= offering; id++)
		split_offer(project(id), 1000);
}

static void
finish(LineId id, SplitEnd end, double seconds)
{
	SplitUse use = {0};

	split_add_use(&use, end, seconds);
	split_finish(project(id), &use);
}

/* Lends jobs of a second each, one at a time, to projects of equal share.  Returns how many this one got. */
static int
lend(int jobs, LineId counted)
{
	int got = 0;

	while (jobs-- > 0)
	{
		LineId id = split_first(project(LINE_NONE));

		split_grant(project(id), 1);
		finish(id, SPLIT_DONE, 1);
		got += id == counted;
	}
	return got;
}

static double
log_normal(Random *random)
{
	return exp(sqrt(-2 * log(1 - random_between(random, 0, 1))) * cos(random_between(random, 0, 2 * M_PI)));
}

/* Busy slots of unequal speed.  Each project's percentage of their time, after a warm-up, is within `points` of its share. */
static void
check_shares(const Funded *funded, double points)
{
	Random random = random_seeded(1);
	Slot   slots[SLOTS];
	double used[PROJECTS + 1] = {0};

	start_afresh(0);
	for (int i = 0; i < SLOTS; i++)
		slots[i] = (Slot){.slowness = log_normal(&random)};

	for (Slot *slot = slots; slot->ends < HORIZON;)
	{
		const Funded *next;

		if (slot->project != LINE_NONE)
			finish(slot->project, SPLIT_DONE, slot->took);
		for (int i = 0; i < PROJECTS; i++)
		{
			if (slot->ends >= funded[i].starts)
				split_offer(project(i + 1), 1000);
		}

		slot->project = split_first(project(LINE_NONE));
		next = &funded[slot->project - 1];
		split_grant(project(slot->project), next->share);
		slot->took =
			slot->slowness *
			(next->seconds > 0 ? next->seconds : fmin(pow(1 - random_between(&random, 0, 1), -1 / 1.2), 500));
		used[slot->project] += slot->ends >= HORIZON / 4 ? slot->took : 0;
		slot->ends += slot->took;
		for (int i = 0; i < SLOTS; i++)
			slot = slots[i].ends < slot->ends ? &slots[i] : slot;
	}
	for (int i = 0; i < PROJECTS; i++)
		CHECK_NEAR(100 * used[i + 1] / (used[1] + used[2] + used[3]), funded[i].share, points);
}

static void
projects_with_like_jobs_get_their_shares(void)
{
	check_shares((Funded[]){{60, 10, 0}, {30, 10, 0}, {10, 10, 0}}, 0.3);
}

static void
so_do_projects_whose_jobs_differ_fiftyfold(void)
{
	check_shares((Funded[]){{60, 2, 0}, {30, 10, 0}, {10, 100, 0}}, 1);
}

static void
and_projects_with_heavy_tails(void)
{
	check_shares((Funded[]){{60, 0, 0}, {30, 0, 0}, {10, 0, 0}}, 0.5);
}

static void
and_a_project_with_long_jobs_that_comes_late(void)
{
	check_shares((Funded[]){{60, 10, 0}, {30, 10, 0}, {10, 100, HORIZON / 4}}, 1.5);
}

static void
a_day_of_idleness_banks_nothing(void)
{
	start_afresh(2);
	split_withdraw(project(1));
	CHECK_EQUAL(lend(86400, 2), 86400);
	split_offer(project(1), 1000);
	CHECK_EQUAL(lend(1, 1), 1);
	CHECK_NEAR(lend(20, 1), 10, 1);
}

static void
nor_does_time_set_aside(void)
{
	start_afresh(2);
	split_set_aside(project(1), 5);
	CHECK_EQUAL(lend(1000, 2), 1000);
	CHECK_EQUAL(split_first_to_bring_back(project(LINE_NONE), 4.5, 1), LINE_NONE);
	CHECK_EQUAL(split_first_to_bring_back(project(LINE_NONE), 5, 1), 1);
	CHECK_EQUAL(split_first_to_bring_back(project(LINE_NONE), -3600, 1), 1);

	split_withdraw(project(1));
	split_offer(project(1), 1000);
	CHECK_NEAR(lend(20, 1), 10, 1);
}

static void
nor_does_being_passed_over(void)
{
	start_afresh(2);
	lend(10, 1);
	for (int i = 0; i < 1000; i++)
	{
		split_grant(project(2), 1);
		finish(2, SPLIT_DONE, 1);
	}
	CHECK_BETWEEN(lend(100, 1), 54, 60);
}

static void
a_node_cannot_run_up_a_projects_bill(void)
{
	start_afresh(2);
	lend(10, 1);
	split_grant(project(1), 1);
	finish(1, SPLIT_LOST, 86400);
	for (int i = 0; i < 100; i++)
	{
		split_grant(project(1), 1);
		finish(1, SPLIT_RETURNED, 86400);
	}
	CHECK_NEAR(lend(20, 1), 10, 1);
}

static void
the_shortest_jobs_still_count(void)
{
	start_afresh(2);
	for (int i = 0; i < 100; i++)
	{
		LineId id = split_first(project(LINE_NONE));

		split_grant(project(id), 1);
		finish(id, SPLIT_DONE, id == 1 ? 0 : SPLIT_SHORTEST_JOB);
	}
	CHECK_NEAR(members[1].charged, 50 * SPLIT_SHORTEST_JOB, SPLIT_SHORTEST_JOB);
}

static void
jobs_are_counted_across_projects(void)
{
	start_afresh(3);
	split_offer(project(2), 7);
	split_set_aside(project(3), 1);
	CHECK_EQUAL(split_ready_elsewhere(project(1)), 7);
}

void
split_tests(void)
{
	RUN(projects_with_like_jobs_get_their_shares);
	RUN(so_do_projects_whose_jobs_differ_fiftyfold);
	RUN(and_projects_with_heavy_tails);
	RUN(and_a_project_with_long_jobs_that_comes_late);
	RUN(a_day_of_idleness_banks_nothing);
	RUN(nor_does_time_set_aside);
	RUN(nor_does_being_passed_over);
	RUN(a_node_cannot_run_up_a_projects_bill);
	RUN(the_shortest_jobs_still_count);
	RUN(jobs_are_counted_across_projects);
}
