/*
 * projects.c
 *     Which project a job joins.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/projects.h"
#include "engine/rights.h"

void
projects_report_unknown(const char *name)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("project \"%s\" does not exist", name),
					errhint("An admin can create it with fairsched.create_project().")));
}

/* Without a name, the project that is implied for the caller. */
static Project *
projects_fetch(const char *name)
{
	Project *project = name != NULL ? project_find(name) : project_implied_for(GetUserId());

	if (project == NULL && name != NULL)
		projects_report_unknown(name);
	return project != NULL ? project : project_find_by_key(PROJECT_DEFAULT_KEY);
}

/* Likewise, and it cannot be dropped before this transaction ends. */
Project *
projects_fetch_to_add(const char *name)
{
	Project *project = projects_fetch(name);
	int32	 guarded = PROJECT_DEFAULT_KEY;

	while (project->project_key != guarded)
	{
		guarded = project->project_key;
		project_guard(guarded, false);
		project = projects_fetch(name);
	}
	return project;
}

/* If the caller may.  The job points into the project. */
void
projects_join(Job *job, const Project *project)
{
	if (OidIsValid(project->owner))
		rights_require(project->owner, "project", project->project);
	job->project = project->project_key == PROJECT_DEFAULT_KEY ? NULL : project->project;
	job->project_key = project->project_key;
}

/* For a finished job that is to run again.  Its project may have been dropped since, and its name used again. */
void
projects_readmit(Job *job)
{
	const Project *project = projects_fetch_to_add(project_name(job->project));

	if (project->project_key != job->project_key)
		projects_join(job, project);
}
