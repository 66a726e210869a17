/*
 * accounts.h
 *     Limits and disables accounts.
 */
#ifndef FAIRSCHED_ACCOUNTS_H
#define FAIRSCHED_ACCOUNTS_H

/* Zero is "as it is". */
typedef struct AccountLimits
{
	int32  max_nodes;
	double max_weight;
	bool   reset_max_nodes;
	bool   reset_max_weight;
} AccountLimits;

extern void accounts_alter(const char *name, const AccountLimits *limits);
extern void accounts_disable(const char *name, const char *reason, bool revoke_leases);
extern void accounts_enable(const char *name);

#endif
