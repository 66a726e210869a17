/*
 * lend.c
 *     Turns a job that has been claimed into a lease.
 */
#include "postgres.h"

#include "engine/copies.h"
#include "engine/handover.h"
#include "engine/leasing/caution.h"
#include "engine/leasing/lend.h"
#include "engine/leasing/slots.h"
#include "engine/limits.h"
#include "engine/nodes.h"
#include "engine/quorum.h"
#include "policy/reputation.h"
#include "settings.h"
#include "store/secret.h"
#include "store/store.h"
#include "store/watch.h"

/* Raises a single copy to a quorum of two, by chance. */
static void
lend_spot_check(const NodeRow *node, const Queue *queue, Job *job, TimestampTz now)
{
	if (secret_chance() >= reputation_check_chance(node->reputation, queue->policy.spot_check) ||
		!job_lock(job, LockWaitSkip))
		return;
	job->quorum = 2;
	job->spot_checked = true;
	copies_add(job, queue->queue_key, 1, now, now);
}

static Lease
lend_make_lease(const NodeRow *node, const Policy *policy, const Offer *offer, Grounds grounds,
				TimestampTz now)
{
	const Job	   *job = &offer->job;
	const TurnWork *work = &grounds.asker->work;
	Duration duration = job->lease_duration ? job->lease_duration : clock_micros(policy->lease_duration);

	/* The node times its heartbeats by this. */
	duration = Min(duration, limits_runtime(job->max_runtime, policy));
	return (Lease){
		.job_id = job->job_id,
		.node_key = node->node_key,
		.node_id = node->node_id,
		.account = node->account,
		.queue = job->queue,
		.stream = job->stream,
		.project = job->project,
		.project_key = job->project_key,
		.slot = offer->slot,
		.cost = job->cost,
		.attempt = job->attempts + 1,
		.assigned_at = now,
		.strategy = policy->strategy,
		.reason = grounds.reason,
		.weight = grounds.asker->weight,
		.reputation = node->reputation,
		.recent_jobs_count = turn_decay(policy, work->jobs, work->assigned_at, clock_seconds(now)),
		.standing = grounds.turn->standing,
		.place_in_line = (int32) grounds.turn->ahead + 1,
		.in_cooldown = grounds.turn->in_cooldown,
		.held_for_busy = grounds.held_for_busy,
		.waited = Max(now - offer->copy.ready_at, 0),
		.deadline = now + duration,
		.renewed_at = now,
		.lease_duration = duration,
		.max_runtime = job->max_runtime,
		.in_quorum = job_needs_agreement(job),
		.may_race = policy->backup_after > 0 && !job_needs_agreement(job),
	};
}

static void
lend_log(const Lease *lease)
{
	ereport(LOG, (errmsg("fairsched: job %lld of queue \"%s\" leased to node \"%s\"",
						 (long long) lease->job_id, lease->queue, lease->node_id),
				  errdetail("attempt=%d strategy=%s reason=%s weight=%g reputation=%g recent_jobs_count=%g "
							"standing=%g place_in_line=%d in_cooldown=%s waited=%.3fs",
							lease->attempt, settings_strategy_names[lease->strategy],
							lease_reason_names[lease->reason], lease->weight, lease->reputation,
							lease->recent_jobs_count, lease->standing, lease->place_in_line,
							lease->in_cooldown ? "true" : "false", clock_seconds(lease->waited)),
				  errhidestmt(true), errhidecontext(true)));
}

static void
lend_write_leases(Lending *lending)
{
	lease_insert_all(lending->unwritten);
	lending->unwritten = NIL;
}

/* Changes the node in memory.  lend_finish() stores it, and the leases, once for the whole batch. */
void
lend_job(Lending *lending, const Queue *queue, Offer *offer, Grounds grounds, TimestampTz now)
{
	LeasedJob  *leased = palloc(sizeof(LeasedJob));
	NodeRow	   *node = lending->node;
	Job		   *job = &offer->job;
	TurnWork	work = grounds.asker->work;
	TimestampTz assigned_at;

	Assert(node_is_locked(node));
	if (!job_needs_agreement(job) && queue->policy.spot_check > 0 && grounds.reason != GRANT_BACKUP &&
		lending->leaf == NULL)
		lend_spot_check(node, queue, job, now);

	/* Its slot may have been freed during this call, and the log must not show two leases in it at once. */
	assigned_at = offer->slot != 0 ? GetCurrentTimestamp() : now;
	*leased = (LeasedJob){lend_make_lease(node, &queue->policy, offer, grounds, assigned_at), job};
	lease_identify(&leased->lease);
	if (lending->leaf != NULL)
		leaf_take(lending->leaf, queue, job, &leased->lease);
	if (job->copies > job->quorum)
		handover_to_lease(job, &leased->lease);
	if (leased->lease.may_race && grounds.reason != GRANT_BACKUP)
		watch_insert(queue->queue_key, &leased->lease, &queue->policy);
	lending->leased = lappend(lending->leased, leased);
	lending->unwritten = lappend(lending->unwritten, &leased->lease);
	caution_note_lease(&leased->lease);
	if (settings.log_assignments)
		lend_log(&leased->lease);

	turn_work_add(&queue->policy, &work, job->cost, clock_seconds(now));
	nodes_set_work(node, &work);
	node->in_flight++;

	if (job_has_several_copies(job))
		job_update(job);

	/* Written at once, since it may bar the node from the next job on offer. */
	if (job_has_several_copies(job) || bar_is_suspect(job))
	{
		lend_write_leases(lending);
		store_refresh();
	}
}

void
lend_finish(Lending *lending)
{
	if (lending->leased != NIL)
	{
		lend_write_leases(lending);
		node_update(lending->node);
	}
	slots_leases_written();
}
