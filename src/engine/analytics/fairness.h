/*
 * fairness.h
 *     Sums up the shares of a period, queue by queue, and gives the verdict.
 */
#ifndef FAIRSCHED_FAIRNESS_H
#define FAIRSCHED_FAIRNESS_H

#include "engine/analytics/dues.h"

/* As the SQL type "fairness", with NaN for NULL. */
typedef struct Fairness
{
	const text *queue;
	int64		nodes;
	int64		jobs;
	double		jain_index;
	double		gini;
	double		top_node_share;
	double		top_decile_share;
	int64		starved_nodes;
	const char *verdict;
	double		excess_share;
	int64		neglected_nodes;
	double		jain_by_weight;
	double		concentration;
} Fairness;

typedef struct FairnessSums FairnessSums;

extern FairnessSums *fairness_begin(void);
extern void			 fairness_add(FairnessSums *sums, const NodeShare *share);
extern bool			 fairness_next(FairnessSums *sums, Fairness *figures);
extern void			 fairness_free(FairnessSums *sums);

#endif
