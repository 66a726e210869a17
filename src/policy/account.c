/*
 * account.c
 *     What the nodes of one account share at a queue.
 *
 * With account_power below 1, or a max_weight, an account is pooled: it has one
 * standing, and its nodes in the line divide its weight among them.  Dividing
 * the weight among separate standings would not do, since each new name would
 * bring a clean record.
 *
 * Otherwise its nodes stand alone, and the account only remembers the largest
 * debt that one of them has run up, for a new name to inherit.
 */
#include "policy/account.h"

#include <math.h>
#include <stddef.h>

/* Count a node among its account's nodes in the line, and say what it is due. */
Claim
account_enter(TurnAccount *account, const TurnMember *member, const Policy *policy, const TurnAsker *asker)
{
	bool   limited = account_is_limited(policy, asker);
	Claim  claim = {asker->weight, asker->weight, limited && account != NULL};
	double counted = member->counted && member->account == asker->account ? member->weight : 0;
	double to_count = claim.pooled ? asker->weight : 0;
	double total = asker->weight;

	if (account != NULL && counted != to_count)
		account->line_weight = fmax(account->line_weight - counted, 0) + to_count;
	if (!limited)
		return claim;

	if (claim.pooled)
		total = fmax(account->line_weight, total);
	claim.weight = pow(total, policy->account_power);
	if (asker->account_max_weight > 0)
		claim.weight = fmin(claim.weight, asker->account_max_weight);
	claim.share = claim.weight * (asker->weight / total);
	return claim;
}

/* A node that was counted leaves the line. */
void
account_leave(TurnAccount *account, const TurnMember *member)
{
	account->line_weight = fmax(account->line_weight - member->weight, 0);
}

/* The load, scaled, by which the account stands above the level. */
double
account_debt(const TurnAccount *account, double level)
{
	return account == NULL ? 0 : (account->standing - level) * account->weight;
}

/* A grant has brought one of the account's nodes to this standing. */
void
account_charge(TurnAccount *account, const Claim *claim, double standing, double level)
{
	/* A sibling's small job must not wipe out the record of a large one. */
	if (account == NULL ||
		(!claim->pooled && (standing - level) * claim->weight < account_debt(account, level)))
		return;
	account->standing = standing;
	account->weight = (float) claim->weight;
}
