/*
 * explain.h
 *     What a request for work would get, and why.
 */
#ifndef FAIRSCHED_EXPLAIN_H
#define FAIRSCHED_EXPLAIN_H

#include "clock.h"
#include "engine/leasing/obstacle.h"

typedef struct Explanation
{
	Obstacle	obstacle;
	bool		would_lease;
	const char *reason;
	double		weight;
	bool		has_turn; /* false if the node would not be in the line */
	double		standing;
	int64		place_in_line;
	int64		owed_ahead;
	Duration	retry_after;
	const char *detail;
} Explanation;

extern Explanation explain_request(const char *node_id, const char *queue_name);

#endif
