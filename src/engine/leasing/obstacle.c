/*
 * obstacle.c
 *     Why a node gets no job.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "engine/nodes.h"
#include "engine/leasing/obstacle.h"

/* What can be told without looking at the jobs or the line. */
Obstacle
obstacle_before_asking(const NodeRow *node, const Queue *queue, TimestampTz now)
{
	int32 slots = health_slots(nodes_health(node, now), node->max_in_flight);

	if (slots == 0)
		return OBSTACLE_UNFIT;
	if (queue->paused)
		return OBSTACLE_PAUSED;
	if (queue->requires && !DatumGetBool(DirectFunctionCall2(jsonb_contains, node->labels, queue->requires)))
		return OBSTACLE_NOT_ELIGIBLE;
	return node->in_flight >= slots ? OBSTACLE_AT_LIMIT : OBSTACLE_NONE;
}
