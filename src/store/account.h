/*
 * account.h
 *     The table "accounts".
 */
#ifndef FAIRSCHED_ACCOUNT_H
#define FAIRSCHED_ACCOUNT_H

#include "storage/itemptr.h"

/* A limit of zero stands for the setting. */
typedef struct Account
{
	ItemPointerData tid;
	const char	   *account;
	int32			max_nodes;
	double			max_weight;
	bool			disabled;
	const char	   *disabled_reason;
} Account;

extern void	   account_guard(const char *name, bool alone);
extern Account account_read(const char *name);
extern Account account_lock(const char *name);
extern void	   account_save(Account *account);

#endif
