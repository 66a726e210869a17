/*
 * rights.c
 *     Ownership.  Who may call which function is left to GRANT.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"

#include "engine/rights.h"

bool
rights_of_admin(void)
{
	Oid admin = get_role_oid("fairsched_admin", true);

	return OidIsValid(admin) ? has_privs_of_role(GetUserId(), admin) : superuser();
}

/* Agrees with the SQL function acts_for(), which the views use. */
void
rights_require(Oid owner, const char *kind, const char *name)
{
	if (!has_privs_of_role(GetUserId(), owner) && !rights_of_admin())
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("%s \"%s\" belongs to another role", kind, name),
						errhint("Only members of its owner, and of fairsched_admin, may act on it.")));
}

void
rights_require_job(const Job *job)
{
	rights_require(job->owner, "job", psprintf("%lld", (long long) job->job_id));
}
