/*
 * gate.h
 *     Whether a project may lend a job now, and to this node.
 */
#ifndef FAIRSCHED_GATE_H
#define FAIRSCHED_GATE_H

#include "engine/leasing/bar.h"
#include "engine/leasing/obstacle.h"
#include "store/project.h"

typedef enum GateState
{
	GATE_OPEN,
	GATE_CLOSED_TO_NODE,
	GATE_CLOSED /* to every node, so the project is set aside for a while */
} GateState;

typedef struct Gate
{
	GateState state;

	/* For explain_lease.  The detail is needed only if the taker is explaining. */
	Obstacle	obstacle;
	const char *detail;
} Gate;

extern Gate gate_check(const Taker *taker, const Project *project);

#endif
