/*
 * conduct.c
 *     What outcomes do to a node's reputation and health.
 *
 * A node answers for each job once, however often that job defeats it, so one
 * poisonous job cannot make a run of strikes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "engine/queues.h"
#include "engine/settling/conduct.h"
#include "policy/health.h"
#include "policy/reputation.h"
#include "shared/roster.h"
#include "store/event.h"

#define MAX_DEFEATED 32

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

static HealthRecord
conduct_record(const NodeRow *node)
{
	return (HealthRecord){node->strikes, node->quarantines, clock_seconds(node->quarantined_until),
						  node->on_probation};
}

static void
conduct_set_record(NodeRow *node, const HealthRecord *record)
{
	node->strikes = record->strikes;
	node->quarantines = record->quarantines;
	node->quarantined_until = clock_micros(record->quarantined_until);
	node->on_probation = record->on_probation;
}

static void
conduct_quarantine(const NodeRow *node, const Lease *lease)
{
	Event event = {.kind = "quarantine", .node_id = node->node_id, .queue = lease->queue};

	event_add(&event, "until", TIMESTAMPTZOID, TimestampTzGetDatum(node->quarantined_until));
	event_add(&event, "job_id", INT8OID, Int64GetDatum(lease->job_id));
	event_add_text(&event, "outcome", lease_outcome_names[lease->outcome]);
	event_record(&event);
	roster_step_out(node->node_id, node->node_key);
}

static void
conduct_strike(NodeRow *node, const Lease *lease, Conduct conduct, Defeated others)
{
	HealthRecord record = conduct_record(node);
	bool		 quarantined;

	quarantined = health_strike(queues_policy(lease->queue), &record, clock_seconds(lease->assigned_at),
								clock_seconds(lease->ended_at));
	conduct_set_record(node, &record);
	node->reputation = reputation_after(node->reputation, conduct, others.count);
	if (quarantined)
		conduct_quarantine(node, lease);
}

/* An answer that awaits a quorum earns its reputation with the verdict. */
void
conduct_answer(NodeRow *node, const Lease *lease)
{
	HealthRecord record = conduct_record(node);

	health_success(&record, clock_seconds(lease->assigned_at));
	conduct_set_record(node, &record);
	if (lease->outcome == OUTCOME_COMPLETED)
		node->reputation = reputation_after(node->reputation, CONDUCT_SUCCESS, 0);
}

void
conduct_failure(NodeRow *node, const Job *job, const Lease *lease)
{
	Defeated defeated = conduct_defeated(job->failed_by);

	if (!conduct_includes(defeated, node->node_key))
		conduct_strike(node, lease, CONDUCT_FAILURE, defeated);
}

/* Leases that the node already held at its last expiry were lost in the same disconnection. */
void
conduct_expiry(NodeRow *node, const Job *job, const Lease *lease)
{
	Defeated defeated = conduct_defeated(job->lost_by);

	if (!conduct_includes(defeated, node->node_key) && lease->assigned_at >= node->last_expiry_at)
	{
		conduct_strike(node, lease, CONDUCT_EXPIRY, defeated);
		node->last_expiry_at = lease->ended_at;
	}
}

/* A lease that was taken back frees a slot.  Any other verdict is on an answer. */
void
conduct_verdict(NodeRow *node, Outcome outcome)
{
	if (outcome == OUTCOME_CANCELLED)
		node->in_flight--;
	else if (outcome == OUTCOME_COMPLETED)
		node->reputation = reputation_after(node->reputation, CONDUCT_SUCCESS, 0);
	else if (outcome == OUTCOME_OUTVOTED)
		node->reputation = reputation_after(node->reputation, CONDUCT_OUTVOTED, 0);
	else
		node->reputation = reputation_after(node->reputation, CONDUCT_REJECTED, 0);
}
