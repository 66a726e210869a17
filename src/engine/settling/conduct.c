/*
 * conduct.c
 *     What outcomes do to a node's reputation and health.
 *
 * A node answers for each job once, however often that job defeats it, so one
 * poisonous job cannot make a run of strikes.  It does not answer at all while the
 * project's jury is convinced that the jobs are at fault.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "engine/queues.h"
#include "engine/settling/conduct.h"
#include "engine/settling/record.h"
#include "engine/settling/review.h"
#include "policy/reputation.h"
#include "settings.h"
#include "shared/roster.h"

#define MAX_DEFEATED 32

/* A tally is of one hour, and has the time of its first job. */
#define TALLY_IS_RECENT (2 * USECS_PER_HOUR)

Defeated
conduct_defeated(Datum array)
{
	ArrayType *keys;

	if (!array)
		return (Defeated){NULL, 0};
	keys = DatumGetArrayTypeP(array);
	return (Defeated){(const int32 *) ARR_DATA_PTR(keys),
					  ARR_HASNULL(keys) ? 0 : ArrayGetNItems(ARR_NDIM(keys), ARR_DIMS(keys))};
}

bool
conduct_includes(Defeated defeated, int32 node_key)
{
	for (int i = 0; i < defeated.count; i++)
	{
		if (defeated.keys[i] == node_key)
			return true;
	}
	return false;
}

Datum
conduct_add_defeated(Datum array, int32 node_key)
{
	Defeated defeated = conduct_defeated(array);
	Datum	 keys[MAX_DEFEATED] = {Int32GetDatum(node_key)};
	int		 count = Min(defeated.count + 1, MAX_DEFEATED);

	if (conduct_includes(defeated, node_key))
		return array;
	for (int i = 1; i < count; i++)
		keys[i] = Int32GetDatum(defeated.keys[i - 1]);
	return PointerGetDatum(construct_array(keys, count, INT4OID, sizeof(int32), true, TYPALIGN_INT));
}

static Venue
conduct_venue(const Lease *lease)
{
	return (Venue){lease->queue, lease->project_key};
}

static Finding
conduct_testify(const Lease *lease, TestimonyKind kind)
{
	return juries_hear(conduct_venue(lease),
					   (Deed){kind, lease->account, lease->job_id, lease->assigned_at, lease->ended_at});
}

/* The lease is that of the last strike, or NULL if that was a claim which has been disproved. */
static void
conduct_quarantine(const NodeRow *node, const Lease *lease)
{
	Event event = {
		.kind = "quarantine", .node_id = node->node_id, .queue = lease != NULL ? lease->queue : NULL};

	event_add(&event, "until", TIMESTAMPTZOID, TimestampTzGetDatum(node->quarantined_until));
	if (lease != NULL)
		event_add(&event, "job_id", INT8OID, Int64GetDatum(lease->job_id));
	event_add_text(&event, "outcome", lease_outcome_names[lease != NULL ? lease->outcome : OUTCOME_FAILED]);
	event_record(&event);
	roster_step_out(node->node_id, node->node_key);
}

static void
conduct_exclude(const NodeRow *node, const Lease *lease, const Trouble *trouble)
{
	Event event = record_event("exclusion", node->node_id, conduct_venue(lease));

	event_add(&event, "until", TIMESTAMPTZOID, TimestampTzGetDatum(clock_micros(trouble->kept_until)));
	event_record(&event);
}

static Circumstances
conduct_circumstances(const NodeRow *node, const Lease *lease, const Finding *finding)
{
	const Tally *tally = &node->tally;

	return (Circumstances){.leased_at = clock_seconds(lease->assigned_at),
						   .now = clock_seconds(lease->ended_at),
						   .others_succeed = finding->others_succeed,
						   .works_elsewhere = tally->jobs > 0 &&
											  lease->ended_at - tally->assigned_at < TALLY_IS_RECENT &&
											  (strcmp(tally->queue, lease->queue) != 0 ||
											   !tally_is_of_project(tally, lease->project)),
						   .kept_elsewhere = lease->ended_at < node->kept_until};
}

static void
conduct_strike(NodeRow *node, const Lease *lease, Trouble *trouble, Circumstances facts, Defeated others)
{
	HealthRecord record = record_health(node);
	Sentence	 sentence = trouble_fail(queues_policy(lease->queue), trouble, &record, facts);
	double		 reputation = reputation_after(
			  node->reputation, lease->outcome == OUTCOME_FAILED ? CONDUCT_FAILURE : CONDUCT_EXPIRY, others.count);

	record_set_health(node, &record);
	trouble->reputation_lost += node->reputation - reputation;
	node->reputation = reputation;
	if (sentence.excluded)
		conduct_exclude(node, lease, trouble);
	if (sentence.quarantined)
		conduct_quarantine(node, lease);
}

/* For a failure or an expiry that the node has yet to answer for. */
static bool
conduct_judge(NodeRow *node, Lease *lease, Defeated others)
{
	Finding		  finding = conduct_testify(lease, TESTIMONY_FAILED);
	Circumstances facts = conduct_circumstances(node, lease, &finding);
	HealthRecord  record = record_health(node);
	TroubleRow	  row;

	if (finding.convinced)
		return review_is_due(conduct_venue(lease), &finding);

	row = record_read(node, conduct_venue(lease));
	if (lease->claim_account != NULL && !trouble_claim(&row.trouble, &record, facts))
		lease->claim_account = NULL;
	if (lease->claim_account == NULL)
		conduct_strike(node, lease, &row.trouble, facts, others);
	record_save(node, &row, lease->ended_at);
	return false;
}

/* An answer that awaits a quorum earns its reputation with the verdict. */
bool
conduct_answer(NodeRow *node, const Lease *lease)
{
	HealthRecord record = record_health(node);

	health_success(&record, clock_seconds(lease->assigned_at));
	record_set_health(node, &record);
	if (lease->outcome == OUTCOME_COMPLETED)
		node->reputation = reputation_after(node->reputation, CONDUCT_SUCCESS, 0);

	if (lease->ended_at < node->troubled_until)
	{
		TroubleRow row = record_read(node, conduct_venue(lease));

		if (troubles_is_stored(&row) && trouble_succeed(&row.trouble, clock_seconds(lease->assigned_at)))
			record_close(node, &row);
		else if (troubles_is_stored(&row))
			record_save(node, &row, lease->ended_at);
	}
	return conduct_testify(lease, TESTIMONY_SUCCEEDED).changed;
}

/*
 * Takes the lease's claim away if it is to be an ordinary failure.  A node that has
 * failed the job before makes no new claim where others succeed, since that would go uncounted.
 * One that began from a stranger's checkpoint cannot know whose fault the failure is.
 */
bool
conduct_failure(NodeRow *node, const Job *job, Lease *lease)
{
	Defeated defeated = conduct_defeated(job->failed_by);

	if (lease->resumed)
		lease->claim_account = NULL;
	else if (!conduct_includes(defeated, node->node_key))
		return conduct_judge(node, lease, defeated);

	conduct_blameless(lease);
	if (job->claim_node_key != node->node_key &&
		juries_find(conduct_venue(lease), lease->account, lease->ended_at).others_succeed)
		lease->claim_account = NULL;
	return false;
}

/* Leases that the node already held at its last expiry were lost in the same disconnection. */
bool
conduct_expiry(NodeRow *node, const Job *job, Lease *lease)
{
	Defeated defeated = conduct_defeated(job->lost_by);

	if (conduct_includes(defeated, node->node_key) || lease->assigned_at < node->last_expiry_at)
	{
		conduct_blameless(lease);
		return false;
	}
	node->last_expiry_at = lease->ended_at;
	return conduct_judge(node, lease, defeated);
}

/* For a lease that has ended in a way that says nothing of its node or its job. */
void
conduct_blameless(const Lease *lease)
{
	conduct_testify(lease, TESTIMONY_NOTHING);
}

/* Another node has completed a job that this one said could never succeed. */
static void
conduct_false_claim(NodeRow *node)
{
	HealthRecord record = record_health(node);
	double		 now = clock_seconds(GetCurrentTimestamp());
	bool		 quarantined = health_strike(settings_policy(), &record, now, now);

	record_set_health(node, &record);
	node->reputation = reputation_after(node->reputation, CONDUCT_FAILURE, 0);
	if (quarantined)
		conduct_quarantine(node, NULL);
}

/* A lease that was taken back frees a slot.  Any other verdict is on an answer or a claim. */
void
conduct_verdict(NodeRow *node, Outcome outcome)
{
	if (outcome == OUTCOME_CANCELLED || outcome == OUTCOME_SUPERSEDED)
		node->in_flight--;
	else if (outcome == OUTCOME_COMPLETED)
		node->reputation = reputation_after(node->reputation, CONDUCT_SUCCESS, 0);
	else if (outcome == OUTCOME_FAILED)
		conduct_false_claim(node);
	else if (outcome == OUTCOME_OUTVOTED)
		node->reputation = reputation_after(node->reputation, CONDUCT_OUTVOTED, 0);
	else
		node->reputation = reputation_after(node->reputation, CONDUCT_REJECTED, 0);
}
