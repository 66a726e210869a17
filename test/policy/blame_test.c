/*
 * blame_test.c
 *     When a project is failing, and when a node is kept from one.
 */
#include "check.h"
#include "policy/jury.h"
#include "policy/trouble.h"
#include "random.h"

static const Policy policy = {.offline_after = 300, .quarantine_after = 5, .quarantine_time = 60};

/* The accounts from first to last each testify, about a job of its own. */
static Finding
hear(Jury *jury, TestimonyKind kind, uint32_t first, uint32_t last, double now)
{
	Finding finding = {0};

	for (uint32_t account = first; account <= last; account++)
		finding = jury_hear(&policy, jury, &(Testimony){kind, account, account, now, now});
	return finding;
}

static void
most_of_those_who_lately_tried_must_fail(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_SUCCEEDED, 1, 4, START);
	CHECK(!hear(&jury, TESTIMONY_FAILED, 5, 8, START).convinced);
	CHECK(hear(&jury, TESTIMONY_FAILED, 9, 9, START).convinced);

	jury = (Jury){0};
	hear(&jury, TESTIMONY_SUCCEEDED, 1, 20, START);
	CHECK(!hear(&jury, TESTIMONY_FAILED, 21, 22, START + 301).convinced);
	CHECK(hear(&jury, TESTIMONY_FAILED, 23, 23, START + 301).convinced);
}

static void
an_account_that_has_succeeded_must_fail_twice(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_SUCCEEDED, 1, 3, START);
	CHECK(!hear(&jury, TESTIMONY_FAILED, 1, 3, START).convinced);
	CHECK(hear(&jury, TESTIMONY_FAILED, 1, 3, START).convinced);
}

static void
accounts_that_are_busy_with_long_jobs_still_count(void)
{
	Jury jury = {0};

	for (uint32_t account = 1; account <= 10; account++)
		jury_hear(&policy, &jury, &(Testimony){TESTIMONY_SUCCEEDED, account, account, START - 900, START});
	CHECK(!hear(&jury, TESTIMONY_FAILED, 11, 13, START + 800).convinced);
}

#define LARGE_FLEET 5000

/* As hear(), for accounts whose names have been hashed.  Returns whether any testimony convinced the jury. */
static bool
hear_fleet(Jury *jury, const uint32_t *hashes, TestimonyKind kind, int first, int last, double now)
{
	bool convinced = false;

	for (int i = first; i <= last; i++)
		convinced |= jury_hear(&policy, jury, &(Testimony){kind, hashes[i], i + 1, now, now}).convinced;
	return convinced;
}

/* The sweeper reports many expiries at once, with no success in between. */
static void
a_fleet_larger_than_the_jury_is_judged_by_a_fair_sample(void)
{
	static uint32_t hashes[LARGE_FLEET];

	for (uint32_t seed = 1; seed <= 20; seed++)
	{
		Random random = random_seeded(seed);
		Jury   jury = {0};

		for (int i = 0; i < LARGE_FLEET; i++)
			hashes[i] = (uint32_t) random_below(&random, INT32_MAX) + 1;
		hear_fleet(&jury, hashes, TESTIMONY_TOOK, 0, LARGE_FLEET - 1, START);
		CHECK(!hear_fleet(&jury, hashes, TESTIMONY_FAILED, 0, LARGE_FLEET / 10, START + 60));
		hear_fleet(&jury, hashes, TESTIMONY_SUCCEEDED, LARGE_FLEET / 5, LARGE_FLEET - 1, START + 100);
		CHECK(!hear_fleet(&jury, hashes, TESTIMONY_FAILED, 0, LARGE_FLEET / 5 - 1, START + 200));

		hear_fleet(&jury, hashes, TESTIMONY_FAILED, 0, 4 * LARGE_FLEET / 5, START + 201);
		CHECK(hear_fleet(&jury, hashes, TESTIMONY_FAILED, 0, 4 * LARGE_FLEET / 5, START + 202));
		CHECK(jury_find(&policy, &jury, 0, START + 202).rationed);

		/* Whoever succeeds now is welcome, though it was not in the sample. */
		hear(&jury, TESTIMONY_SUCCEEDED, UINT32_MAX - 1, UINT32_MAX - 1, START + 203);
		CHECK(jury_find(&policy, &jury, 0, START + 203).rationed);
		CHECK(!jury_find(&policy, &jury, UINT32_MAX - 1, START + 203).rationed);
	}
}

/* Three accounts fail before the rest have asked, and the project stays marked until the first successes. */
static void
the_sample_stays_fair_while_the_failing_are_outnumbered(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_FAILED, 1, 3, START);
	hear(&jury, TESTIMONY_TOOK, 4, 1000, START + 1);
	CHECK(!hear(&jury, TESTIMONY_FAILED, 901, 1000, START + 2).convinced);
}

static void
no_account_goes_unheard_while_a_seat_is_free(void)
{
	uint32_t hashes[JURY_SEATS];
	Jury	 jury = {0};

	for (int i = 0; i < JURY_SEATS; i++)
		hashes[i] = (i + 1) * JURY_SEATS;
	hear_fleet(&jury, hashes, TESTIMONY_SUCCEEDED, 0, 30, START);
	CHECK(!hear_fleet(&jury, hashes, TESTIMONY_FAILED, 31, 61, START + 1));
	CHECK(hear_fleet(&jury, hashes, TESTIMONY_FAILED, 62, 63, START + 2));
	for (int i = 0; i < JURY_SEATS; i++)
		CHECK_EQUAL(jury_find(&policy, &jury, hashes[i], START + 2).rationed, i > 30);
}

static void
a_failing_project_has_a_trial_for_every_sixteen_nodes(void)
{
	CHECK_EQUAL(jury_trials_allowed(30), 2);
	CHECK_EQUAL(jury_trials_allowed(160), 10);
	CHECK_EQUAL(jury_trials_allowed(400000), JURY_TRIALS);
}

static void
a_trial_that_never_returns_gives_up_its_place(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_FAILED, 1, 3, START);
	hear(&jury, TESTIMONY_TOOK, 1, 2, START);
	CHECK_EQUAL(jury_find(&policy, &jury, 3, START + 4).trials, 2);
	CHECK_EQUAL(jury_find(&policy, &jury, 3, START + 6).trials, 0);
}

static void
a_project_recovers_when_its_failures_stop(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_FAILED, 1, 3, START);
	CHECK_EQUAL(jury_find(&policy, &jury, 1, START + 299).state, JURY_FAILING);
	CHECK_EQUAL(jury_find(&policy, &jury, 1, START + 301).state, JURY_CLEARED);
	CHECK_EQUAL(hear(&jury, TESTIMONY_FAILED, 1, 1, START + 302).state, JURY_CLEARED);
}

static void
a_healthy_projects_jury_is_seldom_written(void)
{
	Jury jury = {0};

	hear(&jury, TESTIMONY_SUCCEEDED, 1, 1, START);
	CHECK(jury_knows(&jury, &(Testimony){TESTIMONY_TOOK, 1, 2, START, START + 0.5}));
	CHECK(jury_knows(&jury, &(Testimony){TESTIMONY_SUCCEEDED, 1, 2, START, START + 0.5}));
	CHECK(!jury_knows(&jury, &(Testimony){TESTIMONY_FAILED, 1, 2, START, START + 0.5}));
	CHECK(!jury_knows(&jury, &(Testimony){TESTIMONY_SUCCEEDED, 1, 2, START, START + 2}));

	/* Nor by those outside the sample, except to see whether a seat has come free. */
	hear(&jury, TESTIMONY_SUCCEEDED, 2, JURY_SEATS + 1, START);
	CHECK(jury_knows(&jury, &(Testimony){TESTIMONY_SUCCEEDED, 1000, 2, START, START + 0.5}));
	CHECK(!jury_knows(&jury, &(Testimony){TESTIMONY_SUCCEEDED, 1000, 2, START, START + 2}));
	CHECK(!jury_knows(&jury, &(Testimony){TESTIMONY_SUCCEEDED, 0, 2, START, START + 0.5}));
}

/* Fails jobs that were all leased at `now`, and returns the last sentence. */
static Sentence
fail(Trouble *trouble, HealthRecord *record, int jobs, double now, bool works_elsewhere)
{
	Sentence sentence = {0};

	while (jobs-- > 0)
		sentence =
			trouble_fail(&policy, trouble, record, (Circumstances){now, now, true, works_elsewhere, false});
	return sentence;
}

static void
one_batch_brings_one_exclusion_and_no_strike(void)
{
	HealthRecord record = {0};
	Trouble		 trouble = {0};

	fail(&trouble, &record, 50, START, true);
	CHECK_EQUAL(trouble.kept_until, START + 60);
	CHECK(record.strikes == 0 && record.quarantines == 0);
	CHECK(!trouble_succeed(&trouble, START) && trouble.failures == 5);

	CHECK(fail(&trouble, &record, 1, START + 60, true).excluded);
	CHECK_EQUAL(trouble.kept_until, START + 180);
	CHECK(!fail(&trouble, &record, 1, START + 180 + HEALTH_CLEAN_AFTER, true).excluded);
}

static void
a_pardon_lifts_only_a_quarantine_that_rested_on_its_failures(void)
{
	HealthRecord record = {0};
	Trouble		 here = {0};
	Trouble		 elsewhere = {0};

	fail(&here, &record, 2, START, false);
	CHECK(fail(&elsewhere, &record, 3, START, false).quarantined);
	CHECK(trouble_pardon(&policy, &here, &record, elsewhere.failures));
	CHECK(record.strikes == 3 && record.quarantined_until == 0 && !record.on_probation);

	here = (Trouble){0};
	CHECK(fail(&elsewhere, &record, 2, START, false).quarantined);
	CHECK(fail(&here, &record, 1, START + 60, false).quarantined);
	CHECK(trouble_pardon(&policy, &here, &record, elsewhere.failures));
	CHECK(record.quarantines == 1 && record.quarantined_until == START + 60 && record.on_probation);
}

void
blame_tests(void)
{
	RUN(most_of_those_who_lately_tried_must_fail);
	RUN(an_account_that_has_succeeded_must_fail_twice);
	RUN(accounts_that_are_busy_with_long_jobs_still_count);
	RUN(a_fleet_larger_than_the_jury_is_judged_by_a_fair_sample);
	RUN(the_sample_stays_fair_while_the_failing_are_outnumbered);
	RUN(no_account_goes_unheard_while_a_seat_is_free);
	RUN(a_failing_project_has_a_trial_for_every_sixteen_nodes);
	RUN(a_trial_that_never_returns_gives_up_its_place);
	RUN(a_project_recovers_when_its_failures_stop);
	RUN(a_healthy_projects_jury_is_seldom_written);
	RUN(one_batch_brings_one_exclusion_and_no_strike);
	RUN(a_pardon_lifts_only_a_quarantine_that_rested_on_its_failures);
}
