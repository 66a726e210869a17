/*
 * gate.c
 *     Whether a project may lend a job now, and to this node.
 */
#include "postgres.h"

#include "engine/leasing/gate.h"

/* Asked before each job is offered.  Writes nothing. */
Gate
gate_check(const Taker *taker, const Project *project)
{
	if (project->paused)
		return (Gate){GATE_CLOSED, OBSTACLE_PAUSED,
					  taker->explaining ? psprintf("project \"%s\" is paused", project->project) : NULL};
	return (Gate){GATE_OPEN};
}
