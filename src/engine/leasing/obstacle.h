/*
 * obstacle.h
 *     Why a node gets no job.
 */
#ifndef FAIRSCHED_OBSTACLE_H
#define FAIRSCHED_OBSTACLE_H

#include "store/node.h"
#include "store/queue.h"

typedef enum Obstacle
{
	OBSTACLE_NONE,
	OBSTACLE_NO_JOBS,
	OBSTACLE_NOT_YOUR_TURN,

	/* From here on, the node is not in the line. */
	OBSTACLE_OVER_SHARE,
	OBSTACLE_BARRED, /* from each of the ready jobs */
	OBSTACLE_NOT_ELIGIBLE,
	OBSTACLE_PAUSED,
	OBSTACLE_AT_LIMIT,
	OBSTACLE_UNFIT /* its health says how */
} Obstacle;

extern bool		obstacle_labels_qualify(const NodeRow *node, const Queue *queue);
extern Obstacle obstacle_before_asking(const NodeRow *node, const Queue *queue, TimestampTz now);

#endif
