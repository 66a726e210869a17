/*
 * portfolio.c
 *     Projects come, change and go.
 */
#include "postgres.h"

#include "bounds.h"
#include "engine/admin/portfolio.h"
#include "engine/projects.h"
#include "shared/notice.h"
#include "store/copy.h"
#include "store/deferred.h"
#include "store/dependant.h"
#include "store/lease.h"
#include "store/queue.h"
#include "store/slot.h"
#include "store/store.h"

/* Returns false if the project exists, and that is no error. */
bool
portfolio_create(Project *project, bool if_not_exists)
{
	project->first_slot = PROJECT_FIRST_SLOT;
	if (!project_insert(project))
	{
		if (if_not_exists)
			return false;
		ereport(ERROR,
				(errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("project \"%s\" already exists", project->project),
				 errhint("Use fairsched.alter_project() to change it.")));
	}
	if (project_limit_is_passed(project))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("cannot have more than %d projects", LIMIT_PROJECTS),
						errhint("Drop those that have finished.")));
	slot_create_all(project);
	return true;
}

static Project *
portfolio_lock(const char *name)
{
	Project *project = project_lock(name);

	if (project == NULL)
		projects_report_unknown(name);
	return project;
}

static void
portfolio_save(Project *project)
{
	project_update(project);
	notice_post_project(project->project_key);
}

/* See engine/leasing/slots.c. */
static void
portfolio_set_limit(Project *project, int32 max_running)
{
	if (max_running == project->max_running)
		return;

	project_begin_limit_change(project->project_key);
	project->first_slot += project->max_running + 1;
	project->max_running = max_running;
	slot_delete_all(project->project_key);
	slot_create_all(project);
}

void
portfolio_alter(const ProjectChange *change)
{
	Project *project = portfolio_lock(change->set.project);

	if (change->set.share != 0 || change->reset_share)
		project->share = change->reset_share ? PROJECT_DEFAULT_SHARE : change->set.share;
	if (OidIsValid(change->set.owner) || change->reset_owner)
		project->owner = change->set.owner;
	if (change->set.max_running != 0 || change->reset_max_running)
		portfolio_set_limit(project, change->set.max_running);
	portfolio_save(project);
}

void
portfolio_set_paused(const char *name, bool paused)
{
	Project *project = portfolio_lock(name);

	project->paused = paused;
	portfolio_save(project);
}

static bool
portfolio_has_ready_jobs(const Project *project, const List *queues)
{
	ListCell *cell;

	foreach(cell, queues)
	{
		Copy copy;

		if (copy_first_ready(((Queue *) lfirst(cell))->queue_key, project->project_key, &copy) &&
			copy.project_key == project->project_key)
			return true;
	}
	return false;
}

static bool
portfolio_has_deferred_endings(const Project *project)
{
	List	 *endings = deferred_list_endings();
	ListCell *cell;

	foreach(cell, endings)
	{
		Job job;

		if (job_find(((Lease *) lfirst(cell))->job_id, &job) && job.project_key == project->project_key)
			return true;
	}
	return false;
}

/* One snapshot for all the tables, since jobs move between them. */
static bool
portfolio_has_jobs(const Project *project)
{
	List  *queues;
	uint32 rewrites;
	bool   found;

	/* No job can join the project now, so none is in a queue that is created after this. */
	do
	{
		rewrites = store_rewrites_met();
		store_see_latest();
		queues = queue_list();
		store_see_latest();
		found = portfolio_has_ready_jobs(project, queues) || lease_exists_in_project(project->project_key) ||
				copy_is_scheduled_in_project(project->project_key) ||
				portfolio_has_deferred_endings(project) ||
				dependant_is_blocked_in_project(project->project_key);
	} while (rewrites != store_rewrites_met());
	store_refresh();
	return found;
}

void
portfolio_drop(const char *name)
{
	Project *project = portfolio_lock(name);

	if (project->project_key == PROJECT_DEFAULT_KEY)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("project \"%s\" cannot be dropped", name)));

	project_guard(project->project_key, true);
	if (portfolio_has_jobs(project))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("project \"%s\" still has unfinished jobs", name),
						errhint("Let them finish, or cancel them.")));

	slot_delete_all(project->project_key);
	project_delete(project);
	notice_post_project(project->project_key);
}
