/*
 * dues.h
 *     Adds up what each node did in a period, and what it was due.
 */
#ifndef FAIRSCHED_DUES_H
#define FAIRSCHED_DUES_H

#include "store/history.h"

/* As the SQL type node_share. */
typedef struct NodeShare
{
	const text *queue;
	const text *node_id;
	const text *account;
	double		weight;
	double		capacity;
	int64		jobs;
	double		share;
	double		fair_share;
	double		work;
	double		due;
	double		could_take;
	double		present_seconds;
	double		wanting_seconds;
	DueFindings findings;
	bool		pooled;
	double		due_by_weight;
	double		surplus;
} NodeShare;

typedef struct Dues Dues;

extern Dues *dues_begin(const Period *periods, int count, const text *queue);
extern void	 dues_compile(Dues *dues);
extern bool	 dues_next(Dues *dues, NodeShare *share);
extern void	 dues_free(Dues *dues);

#endif
