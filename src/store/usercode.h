/*
 * usercode.h
 *     Whose rights a table's constraints, index expressions and triggers run with.  Private to the store.
 */
#ifndef FAIRSCHED_USERCODE_H
#define FAIRSCHED_USERCODE_H

#include "utils/relcache.h"

/* Who the session was before it became an owner. */
typedef struct Identity
{
	Oid role; /* InvalidOid if it has not changed */
	int security;
	int guc_level;
} Identity;

/* The time in which a table's expressions may be evaluated. */
typedef struct ExpressionScope
{
	ErrorContextCallback context;
	Identity			 caller;
} ExpressionScope;

extern Identity usercode_become(Oid owner, bool restricted);
extern void		usercode_revert(Identity caller);
extern void		usercode_enter(ExpressionScope *scope, Relation relation, bool as_owner);
extern void		usercode_leave(const ExpressionScope *scope);
extern void		usercode_forbid_reentry(void);

#endif
