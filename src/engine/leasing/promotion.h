/*
 * promotion.h
 *     Makes scheduled jobs ready when they are due.
 */
#ifndef FAIRSCHED_PROMOTION_H
#define FAIRSCHED_PROMOTION_H

#include "shared/backlog.h"

typedef struct Promotion
{
	int			count;
	TimestampTz next_due; /* of the first job that is not due yet, if that was reached */
} Promotion;

extern Promotion promotion_run(BacklogCursor *cursor, int limit, TimestampTz now);
extern int		 promotion_sweep(int limit);

#endif
