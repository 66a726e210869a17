/*
 * projects.c
 *     The SQL functions that manage projects.
 */
#include "postgres.h"

#include "utils/syscache.h"

#include "api/api.h"
#include "api/audit.h"
#include "bounds.h"
#include "engine/admin/portfolio.h"

/* A regrole may be any number. */
static Oid
projects_read_owner(Arg arg)
{
	if (arg.isnull)
		return InvalidOid;
	if (!SearchSysCacheExists1(AUTHOID, arg.value))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("role with OID %u does not exist", DatumGetObjectId(arg.value))));
	return DatumGetObjectId(arg.value);
}

/* Begins create_project or alter_project. */
static Project
projects_begin_change(FunctionCallInfo fcinfo, const char *function)
{
	Project project = {.project = arg_begin_writing(fcinfo, function, "project")};

	project.share = arg_number(ARG(1, "share"), LIMIT_MIN_PROJECT_SHARE, LIMIT_MAX_PROJECT_SHARE);
	project.owner = projects_read_owner(ARG(2, "owner"));
	project.max_running = arg_count(ARG(3, "max_running"), LIMIT_MAX_RUNNING);
	return project;
}

SQL_FUNCTION(create_project, v1)
{
	Project project = projects_begin_change(fcinfo, "create_project()");

	arg_required(ARG(1, "share"));
	if (!portfolio_create(&project, DatumGetBool(arg_required(ARG(4, "if_not_exists")).value)))
		return audit_skip_call();
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(alter_project, v1)
{
	ProjectChange change = {projects_begin_change(fcinfo, "alter_project()")};
	Resettable	  resettable[] = {{ARG(1, "share"), &change.reset_share},
								  {ARG(2, "owner"), &change.reset_owner},
								  {ARG(3, "max_running"), &change.reset_max_running}};

	arg_resets(ARG(4, "reset"), resettable, lengthof(resettable));
	portfolio_alter(&change);
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(pause_project, v1)
{
	portfolio_set_paused(arg_begin_writing(fcinfo, "pause_project()", "project"), true);
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(resume_project, v1)
{
	portfolio_set_paused(arg_begin_writing(fcinfo, "resume_project()", "project"), false);
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(drop_project, v1)
{
	portfolio_drop(arg_begin_writing(fcinfo, "drop_project()", "project"));
	return audit_end_call(fcinfo, NULL, NULL);
}
