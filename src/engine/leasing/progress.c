/*
 * progress.c
 *     What a node saves of a job that it holds, and what it may read about its lease.
 */
#include "postgres.h"

#include "engine/dependencies/inputs.h"
#include "engine/leasing/heartbeat.h"
#include "engine/leasing/progress.h"
#include "engine/limits.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "store/checkpoint.h"
#include "store/project.h"
#include "store/store.h"

/* The open lease with this id, and its node, which the caller must own.  NULL if there is none. */
static Lease *
progress_find_lease(const pg_uuid_t *lease_id, NodeRow *node)
{
	Lease *lease = lease_recall(lease_id);

	if (lease == NULL)
		lease = lease_find(lease_id);
	if (lease == NULL || !nodes_find(lease->node_id, lease->node_key, node))
		return NULL;
	rights_require(node->owner, "node", lease->node_id);
	return lease;
}

static void
progress_store(Lease *lease, Progress progress)
{
	Checkpoint *stored = checkpoint_of_lease(lease);
	Checkpoint	row = {
		 .job_id = lease->job_id, .assignment_id = lease->assignment_id, .progress.isnull = true};

	if (stored != NULL)
		row = *stored;
	if (!progress.fraction.isnull)
		row.progress = progress.fraction;
	if (progress.checkpoint || !row.checkpoint)
	{
		row.checkpoint = progress.checkpoint;
		row.account = lease->account;
		row.mixed = lease->resumed;
	}

	if (stored != NULL)
	{
		checkpoint_update(&row);
		return;
	}
	checkpoint_insert(&row);
	lease->has_checkpoint = true;
	if (!lease_update(lease))
		elog(ERROR, "could not update a lease that is locked");
}

/* Also extends the lease.  Returns false, having saved nothing, if that has ended or has run out for good. */
bool
progress_save(const pg_uuid_t *lease_id, Progress progress)
{
	NodeRow node;
	Lease  *lease = progress_find_lease(lease_id, &node);

	if (lease == NULL)
		return false;

	/* As for a result: a cancellation is waited for before the node is locked. */
	lease_await_writers(list_make1(lease));
	if (!node_lock(&node, LockWaitBlock) || !lease_lock(lease))
		return false;
	store_refresh();

	if (!heartbeat_extend_lease(&node, lease))
		return false;
	store_refresh();
	if (!progress.fraction.isnull || progress.checkpoint)
		progress_store(lease, progress);
	return true;
}

/* Returns false if the lease is not open. */
bool
progress_read(const pg_uuid_t *lease_id, LeaseDetails *details)
{
	NodeRow			  node;
	const Lease		 *lease = progress_find_lease(lease_id, &node);
	const Checkpoint *row;
	Job				  job;

	if (lease == NULL || !job_find(lease->job_id, &job))
		return false;

	row = checkpoint_of_lease(lease);
	*details = (LeaseDetails){
		.project = lease->project != NULL ? lease->project : PROJECT_DEFAULT_NAME,
		.progress =
			row != NULL ? (Progress){row->progress, row->checkpoint} : (Progress){.fraction.isnull = true},
		.inputs = inputs_of_job(&job),
		.ends_at = limits_job_end(&job, lease, queues_policy(lease->queue)),
	};
	return true;
}
