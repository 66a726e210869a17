/*
 * gate.c
 *     Whether a project may lend a job now, and to this node.
 */
#include "postgres.h"

#include "engine/leasing/caution.h"
#include "engine/leasing/gate.h"
#include "engine/leasing/slots.h"

/* Asked before each job is offered.  Writes nothing. */
Gate
gate_check(const Taker *taker, const Project *project)
{
	const char *detail = NULL;

	if (project->paused)
		return (Gate){GATE_CLOSED, OBSTACLE_PAUSED,
					  taker->explaining ? psprintf("project \"%s\" is paused", project->project) : NULL};
	if (!slots_has_free(project))
		return (Gate){GATE_CLOSED, OBSTACLE_AT_LIMIT,
					  taker->explaining ? psprintf("project \"%s\" has reached its max_running of %d",
												   project->project, project->max_running)
										: NULL};
	if (!caution_allows(taker, project, &detail) ||
		(taker->leaf != NULL && leaf_shuns(taker->leaf, project->project)))
		return (Gate){GATE_CLOSED_TO_NODE, OBSTACLE_BARRED, detail};
	return (Gate){GATE_OPEN};
}
