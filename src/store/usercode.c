/*
 * usercode.c
 *     Whose rights a table's constraints, index expressions and triggers run with.
 *
 * In a call they run as the caller, as in any INSERT.  A sweep is maintenance,
 * and may be a superuser's, so there they run as the table's owner, as in
 * VACUUM.  An error needs no cleaning up here: the abort restores the role, the
 * settings and the error context.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "store/usercode.h"

/* Also fixes search_path, through which the session could have the owner run its code. */
Identity
usercode_become(Oid owner, bool restricted)
{
	Identity caller;

	GetUserIdAndSecContext(&caller.role, &caller.security);
	SetUserIdAndSecContext(owner, caller.security | SECURITY_LOCAL_USERID_CHANGE |
									  (restricted ? SECURITY_RESTRICTED_OPERATION : 0));
	caller.guc_level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
					  0, false);
	return caller;
}

/* Undoes whatever the owner's code has done to the settings, too. */
void
usercode_revert(Identity caller)
{
	if (!OidIsValid(caller.role))
		return;
	AtEOXact_GUC(false, caller.guc_level);
	SetUserIdAndSecContext(caller.role, caller.security);
}

static void
usercode_describe(void *relation)
{
	errcontext("constraints and indexes of table \"fairsched.%s\"",
			   RelationGetRelationName((Relation) relation));
}

void
usercode_enter(ExpressionScope *scope, Relation relation, bool as_owner)
{
	scope->context = (ErrorContextCallback){error_context_stack, usercode_describe, relation};
	error_context_stack = &scope->context;
	scope->caller = as_owner ? usercode_become(relation->rd_rel->relowner, true) : (Identity){InvalidOid};
}

void
usercode_leave(const ExpressionScope *scope)
{
	usercode_revert(scope->caller);
	error_context_stack = scope->context.previous;
}

/* An expression runs in the middle of a write, whose state a second call would pull away. */
void
usercode_forbid_reentry(void)
{
	for (const ErrorContextCallback *context = error_context_stack; context != NULL;
		 context = context->previous)
	{
		if (context->callback == usercode_describe)
			ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
							errmsg("cannot call fairsched from a constraint or index of its own tables"),
							errhint("Use an AFTER trigger.")));
	}
}
