/*
 * caution.c
 *     What earlier failures keep from a node.
 */
#include "postgres.h"

#include "engine/leasing/caution.h"
#include "shared/juries.h"
#include "store/troubles.h"

static Gate
caution_refuse(const char *detail)
{
	return (Gate){GATE_CLOSED_TO_NODE, OBSTACLE_BARRED, detail};
}

/* All zeros unless the project may be failing. */
static Finding
caution_find(const Taker *taker, const Project *project)
{
	Venue venue = {taker->queue->queue, project->project_key};

	return juries_suspect(venue) ? juries_find(venue, taker->node->account, taker->now) : (Finding){0};
}

/* Is the node kept from the project, or does the project have all the jobs out that a failing one may? */
Gate
caution_check(const Taker *taker, const Project *project)
{
	const Queue *queue = taker->queue;
	Finding		 finding;

	if (taker->now < taker->node->kept_until)
	{
		TimestampTz until =
			clock_micros(troubles_read(taker->node, queue->queue, project->project_key).trouble.kept_until);

		if (taker->now < until)
			return caution_refuse(
				!taker->explaining
					? NULL
					: psprintf(
						  "the node keeps failing the jobs of project \"%s\", and is kept from them in this queue until %s",
						  project->project, timestamptz_to_str(until)));
	}

	finding = caution_find(taker, project);
	if (finding.rationed && finding.trials >= juries_trials_allowed(taker->board, &queue->policy, taker->now))
		return caution_refuse(
			!taker->explaining ? NULL
							   : psprintf("project \"%s\" is failing, and is lent only a few jobs at a time",
										  project->project));
	return (Gate){GATE_OPEN};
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
