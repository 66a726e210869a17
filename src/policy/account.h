/*
 * account.h
 *     What the nodes of one account share at a queue.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_POLICY_ACCOUNT_H
#define FAIRSCHED_POLICY_ACCOUNT_H

#include "policy/turn_state.h"

/* What a node is due. */
typedef struct Claim
{
	double weight; /* of whoever has the standing: the node, or its account */
	double share;  /* the node's part of that */
	bool   pooled; /* the standing is the account's */
} Claim;

/* Is the asker's account due anything but the sum of its nodes' weights? */
static inline bool
account_is_limited(const Policy *policy, const TurnAsker *asker)
{
	return (policy->account_power < 1 || asker->account_max_weight > 0) && !asker->is_leaf;
}

/* `account` is NULL for a node that has none. */
extern Claim  account_enter(TurnAccount *account, const TurnMember *member, const Policy *policy,
							const TurnAsker *asker);
extern void	  account_leave(TurnAccount *account, const TurnMember *member);
extern double account_debt(const TurnAccount *account, double level);
extern void	  account_charge(TurnAccount *account, const Claim *claim, double standing, double level);

#endif
