/*
 * obstacle.c
 *     Why a node gets no job.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "engine/nodes.h"
#include "engine/leasing/obstacle.h"

/* As "labels @@ condition", where NULL is not a match. */
static bool
obstacle_meets_condition(Datum labels, Datum condition)
{
	LOCAL_FCINFO(call, 2);
	Datum result;

	InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){labels};
	call->args[1] = (NullableDatum){condition};
	result = jsonb_path_match_opr(call);
	return !call->isnull && DatumGetBool(result);
}

bool
obstacle_labels_qualify(const NodeRow *node, const Queue *queue)
{
	return (!queue->requires ||
			DatumGetBool(DirectFunctionCall2(jsonb_contains, node->labels, queue->requires))) &&
		   (!queue->condition || obstacle_meets_condition(node->labels, queue->condition));
}

/* What can be told without looking at the jobs or the line. */
Obstacle
obstacle_before_asking(const NodeRow *node, const Queue *queue, TimestampTz now)
{
	int32 slots = health_slots(nodes_health(node, now), node->max_in_flight);

	if (slots == 0)
		return OBSTACLE_UNFIT;
	if (queue->paused)
		return OBSTACLE_PAUSED;
	if (!obstacle_labels_qualify(node, queue))
		return OBSTACLE_NOT_ELIGIBLE;
	return node->in_flight >= slots ? OBSTACLE_AT_LIMIT : OBSTACLE_NONE;
}
