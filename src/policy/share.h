/*
 * share.h
 *     The max_share limit on one node's part of a queue's recent load.
 */
#ifndef FAIRSCHED_SHARE_H
#define FAIRSCHED_SHARE_H

#include "policy/policy.h"

/* Cost granted, halving every half_life.  All zeros is none. */
typedef struct ShareLoad
{
	double amount;
	double as_of;
} ShareLoad;

extern void share_add(const Policy *policy, ShareLoad *load, double cost, double now);
extern bool share_exceeded(const Policy *policy, const ShareLoad *node, const ShareLoad *queue,
						   int64_t nodes_online, double now);

#endif
