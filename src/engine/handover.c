/*
 * handover.c
 *     Which checkpoint a job's next holder begins from.
 *
 * A checkpoint is a stranger's word.  It is withheld wherever one account must
 * answer for the whole result, and a lease that is given another account's is
 * marked as resumed, so that its node is not blamed for what comes of it.
 *
 * The lease gets a row of its own when it is granted.  So what it began from is
 * settled then, whatever an earlier holder that is still at work saves later.
 */
#include "postgres.h"

#include "engine/handover.h"
#include "engine/quorum.h"
#include "store/checkpoint.h"

static bool
handover_is_own_work(const Checkpoint *row, const Lease *lease)
{
	return !row->mixed && strcmp(row->account, lease->account) == 0;
}

/*
 * A spot check leaves an account its own work.  Otherwise a node could save, release
 * and lease again, and would know from the missing checkpoint that it was being checked.
 */
static bool
handover_allows(const Job *job, const Checkpoint *row, const Lease *lease)
{
	if (job->rejections > 0)
		return false;
	return !job_needs_agreement(job) || (job->spot_checked && handover_is_own_work(row, lease));
}

static double
handover_worth(const Checkpoint *row)
{
	double progress = row->progress.isnull ? 0 : DatumGetFloat8(row->progress.value);

	return row->checkpoint ? 2 + progress : progress;
}

static bool
handover_is_in_use(const Checkpoint *row, const List *open)
{
	ListCell *cell;

	foreach(cell, open)
	{
		if (((const Lease *) lfirst(cell))->assignment_id == row->assignment_id)
			return true;
	}
	return false;
}

/* For a lease that has its ids and is yet to be stored.  Deletes the rows that nobody can need any more. */
void
handover_to_lease(const Job *job, Lease *lease)
{
	List	   *rows = checkpoint_list_of_job(job->job_id);
	List	   *open = rows == NIL ? NIL : lease_list_of_jobs(&job->job_id, 1);
	Checkpoint *best = NULL;
	ListCell   *cell;

	foreach(cell, rows)
	{
		Checkpoint *row = lfirst(cell);

		if (handover_allows(job, row, lease) && (best == NULL || handover_worth(row) >= handover_worth(best)))
			best = row;
	}
	if (best != NULL)
	{
		Checkpoint own = *best;

		own.assignment_id = lease->assignment_id;
		checkpoint_insert(&own);
		lease->has_checkpoint = true;
		lease->resumed = own.checkpoint && !handover_is_own_work(&own, lease);
	}

	foreach(cell, rows)
	{
		const Checkpoint *row = lfirst(cell);
		bool kept_for_its_account = job->spot_checked && strcmp(row->account, lease->account) != 0;

		if (!kept_for_its_account && !handover_is_in_use(row, open))
			checkpoint_delete(row);
	}
}

/* A stranger's checkpoint from which the node got no further is dropped, or a bad one could use up the job. */
void
handover_note_failure(const Lease *lease)
{
	const Checkpoint *row = lease->resumed ? checkpoint_of_lease(lease) : NULL;

	if (row != NULL && strcmp(row->account, lease->account) != 0)
		checkpoint_delete(row);
}
