/*
 * caution.c
 *     What earlier failures keep from a node.
 */
#include "postgres.h"

#include "engine/leasing/caution.h"
#include "shared/juries.h"
#include "store/troubles.h"

/* All zeros unless the project may be failing. */
static Finding
caution_find(const Taker *taker, const Project *project)
{
	Venue venue = {taker->queue->queue, project->project_key};

	return juries_suspect(venue) ? juries_find(venue, taker->node->account, taker->now) : (Finding){0};
}

/*
 * Not if the node is kept from the project, or that has as many jobs out as a failing
 * one may.  *detail then says which, if the taker is explaining.
 */
bool
caution_allows(const Taker *taker, const Project *project, const char **detail)
{
	const Queue *queue = taker->queue;
	TimestampTz	 until = taker->node->kept_until;
	Finding		 finding;

	if (taker->now < until)
		until =
			clock_micros(troubles_read(taker->node, queue->queue, project->project_key).trouble.kept_until);
	if (taker->now < until)
	{
		if (taker->explaining)
			*detail = psprintf("the node keeps failing the jobs of project \"%s\", "
							   "and is kept from them in this queue until %s",
							   project->project, timestamptz_to_str(until));
		return false;
	}

	finding = caution_find(taker, project);
	if (!finding.rationed || finding.trials < juries_trials_allowed(taker->board, &queue->policy, taker->now))
		return true;
	if (taker->explaining)
		*detail =
			psprintf("project \"%s\" is failing, and is lent only a few jobs at a time", project->project);
	return false;
}

/* A limit on the jobs that are out does not hold back those that fail at once, so the share is cut as well. */
double
caution_share(const Taker *taker, const Project *project)
{
	return project->share * (caution_find(taker, project).rationed ? JURY_SHARE_IF_FAILING : 1);
}

void
caution_note_lease(const Lease *lease)
{
	juries_hear(
		(Venue){lease->queue, lease->project_key},
		(Deed){TESTIMONY_TOOK, lease->account, lease->job_id, lease->assigned_at, lease->assigned_at});
}
