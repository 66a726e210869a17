/*
 * spans_test.c
 *     Spans lose no position, and keep a job that came back apart from the rest.
 */
#include "policy/spans.h"

#include "check.h"
#include "random.h"

#define POSITIONS 200

static void
add(Spans *spans, int64_t place, int64_t job_id)
{
	spans_add(spans, (Span){{place, job_id}, {place, job_id}});
}

static void
a_batch_is_one_span(void)
{
	Spans spans = {0};

	for (int job_id = 1; job_id <= 1000; job_id++)
		add(&spans, 7, job_id);
	CHECK_EQUAL(spans.count, 1);
	CHECK(!spans_contain(&spans, (Position){7, 1001}));
}

static void
a_job_that_comes_back_does_not_bring_the_dead_rows_with_it(void)
{
	Spans spans = SPANS_ALL;

	spans_drop_before(&spans, (Position){7, 900});
	add(&spans, 7, 3);
	CHECK(spans_contain(&spans, (Position){7, 3}));
	CHECK(!spans_contain(&spans, (Position){7, 4}));
	CHECK(spans_contain(&spans, (Position){8, 1}));

	spans_drop_before(&spans, POSITION_END);
	CHECK_EQUAL(spans.count, 0);
}

static void
the_nearest_two_are_joined_when_there_is_no_room(void)
{
	Spans spans = {0};

	for (int i = 0; i < SPANS_MAX; i++)
		add(&spans, (int64_t) i * 1000, 1);
	add(&spans, 1010, 1);
	CHECK(spans_contain(&spans, (Position){1005, 1}));
	CHECK(!spans_contain(&spans, (Position){500, 1}));
	CHECK(!spans_contain(&spans, (Position){1500, 1}));
}

static void
no_position_is_lost_until_it_is_dropped(void)
{
	static const int64_t places[] = {-INT64_MAX + 1, -5, 0, 1, 2, 1000, INT64_MAX - 1};

	for (uint32_t seed = 1; seed <= 50 && !check_failed(); seed++)
	{
		Random	 random = random_seeded(seed);
		Spans	 spans = {0};
		Position added[POSITIONS];
		bool	 dropped[POSITIONS] = {0};

		for (int count = 0; count < POSITIONS; count++)
		{
			Position cut = added[count] =
				(Position){places[random_below(&random, 7)], 1 + random_below(&random, 500)};
			bool drops = random_below(&random, 10) == 0;

			add(&spans, cut.place, cut.job_id);
			if (drops)
				spans_drop_before(&spans, cut);
			for (int i = 0; i <= count; i++)
			{
				dropped[i] |= drops && position_precedes(added[i], cut);
				CHECK(dropped[i] || spans_contain(&spans, added[i]));
			}
			for (int i = 1; i < spans.count; i++)
				CHECK(position_precedes(spans.at[i - 1].to, spans.at[i].from));
		}
	}
}

void
spans_tests(void)
{
	RUN(a_batch_is_one_span);
	RUN(a_job_that_comes_back_does_not_bring_the_dead_rows_with_it);
	RUN(the_nearest_two_are_joined_when_there_is_no_room);
	RUN(no_position_is_lost_until_it_is_dropped);
}
