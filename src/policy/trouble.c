/*
 * trouble.c
 *     What a node has lately failed of one project in one queue, and what that has cost it.
 *
 * A node that fails here and works elsewhere is excluded: kept from these jobs alone.
 * And since the fault may yet prove to be the project's, the cost is kept on record.
 */
#include "policy/trouble.h"

#include <math.h>

/* Where nobody else is seen to succeed, a node gets this many times the usual run of failures. */
#define BENEFIT_OF_DOUBT 3

/* Claims in a row that a node may make where others succeed. */
#define FREE_CLAIMS 5

/* Successes in a row that end a trouble. */
#define SUCCESSES_TO_FORGET 3

/* Notes a failure's time.  What is too old to be taken back becomes part of the node's past. */
static void
trouble_renew(Trouble *trouble, const HealthRecord *record, double now)
{
	if (now >= trouble_lapses_at(trouble) || trouble->failed_at == 0)
		*trouble = (Trouble){.before = *record};
	else if (now - trouble->failed_at > TROUBLE_DEBT_LASTS)
	{
		trouble->reputation_lost = trouble->quarantined_until = 0;
		trouble->before = *record;
	}
	trouble->failed_at = now;
	trouble->successes = 0;
}

/* Only a success clears strikes without a quarantine, and it was not here. */
static bool
trouble_is_local(const Policy *policy, const Trouble *trouble, const HealthRecord *record,
				 Circumstances facts)
{
	int64_t run = (int64_t) policy->quarantine_after * (facts.others_succeed ? 1 : BENEFIT_OF_DOUBT);

	if (policy->quarantine_after == 0)
		return false;
	if (trouble->exclusions > 0)
		return trouble->failures >= policy->quarantine_after;
	return trouble->failures >= run && !record->on_probation &&
		   (facts.works_elsewhere || record->strikes < trouble->failures - 1);
}

/*
 * Counts a failure or an expiry.  An exclusion stands in for the strikes that led
 * to it, but for one project at a time, or a node that had broken altogether would
 * go through them all.
 */
Sentence
trouble_fail(const Policy *policy, Trouble *trouble, HealthRecord *record, Circumstances facts)
{
	Sentence sentence = {0};

	trouble_renew(trouble, record, facts.now);
	if (facts.leased_at < trouble->kept_until)
		return sentence;

	trouble->failures += trouble->failures < INT32_MAX;
	sentence.excluded = trouble_is_local(policy, trouble, record, facts);
	if (sentence.excluded)
		trouble->kept_until = facts.now + health_next_term(policy, &trouble->exclusions);

	if (!sentence.excluded || facts.kept_elsewhere)
		sentence.quarantined = health_strike(policy, record, facts.leased_at, facts.now);
	else if (trouble->exclusions == 1)
		record->strikes = record->strikes < trouble->failures ? 0 : record->strikes - (trouble->failures - 1);

	if (sentence.quarantined)
		trouble->quarantined_until = record->quarantined_until;
	return sentence;
}

/* Counts a claim that a job's input is at fault.  Returns false if it is to be an ordinary failure. */
bool
trouble_claim(Trouble *trouble, const HealthRecord *record, Circumstances facts)
{
	trouble_renew(trouble, record, facts.now);
	trouble->claims += trouble->claims <= FREE_CLAIMS;
	return trouble->claims <= FREE_CLAIMS || !facts.others_succeed;
}

/* Returns true if the trouble is over.  A job from before an exclusion does not end that. */
bool
trouble_succeed(Trouble *trouble, double leased_at)
{
	if (leased_at < trouble->kept_until)
		return false;
	trouble->failures = trouble->claims = 0;
	return ++trouble->successes >= SUCCESSES_TO_FORGET;
}

/* From then on it is as if there had been none. */
double
trouble_lapses_at(const Trouble *trouble)
{
	return fmax(trouble->failed_at + TROUBLE_DEBT_LASTS,
				trouble->exclusions > 0 ? trouble->kept_until + HEALTH_CLEAN_AFTER : 0);
}

/*
 * Takes back the strikes, and a quarantine that the node's failures elsewhere would
 * not have brought by themselves.  Returns true if it lifts one.
 */
bool
trouble_pardon(const Policy *policy, const Trouble *trouble, HealthRecord *record, int32_t failures_elsewhere)
{
	bool deserved = failures_elsewhere >= policy->quarantine_after;
	bool lifted = record->quarantined_until > trouble->before.quarantined_until &&
				  (record->quarantined_until == trouble->quarantined_until || !deserved);

	if (lifted)
	{
		record->quarantines = trouble->before.quarantines;
		record->quarantined_until = trouble->before.quarantined_until;
		record->on_probation &= trouble->before.on_probation;
		record->strikes = deserved ? 0 : failures_elsewhere;
	}
	else if (record->strikes > failures_elsewhere)
		record->strikes = failures_elsewhere;
	return lifted;
}
