/*
 * project.c
 *     The table "projects".
 *
 * Every lease needs its project and few calls change one, so each backend caches them.
 */
#include "postgres.h"

#include "access/xact.h"

#include "bounds.h"
#include "store/cache.h"
#include "store/project.h"
#include "store/scan.h"

#define BY_NAME 0
#define BY_KEY	1

typedef struct NamedProject
{
	char	name[LIMIT_NAME_BYTES + 1];
	Project row;
} NamedProject;

typedef struct KeyedProject
{
	int32	project_key;
	Project row;
} KeyedProject;

static const Column columns[] = {
	COLUMN(Project, project, TEXT), COLUMN(Project, project_key, INT4), COLUMN(Project, share, FLOAT8),
	COLUMN(Project, owner, ROLE),	COLUMN(Project, max_running, INT4), COLUMN(Project, paused, BOOL),
};

static Table projects =
	TABLE("projects", Project, columns, "projects_pkey", "projects_key", "projects_owner");
static Cache by_name = {&projects, HASH_STRINGS, LIMIT_NAME_BYTES + 1, sizeof(NamedProject)};
static Cache by_key = {&projects, HASH_BLOBS, sizeof(int32), sizeof(KeyedProject)};

static const Project default_project = {
	.project = PROJECT_DEFAULT_NAME, .project_key = PROJECT_DEFAULT_KEY, .share = 1};

static bool
project_is_default(const char *name)
{
	return strcmp(name, PROJECT_DEFAULT_NAME) == 0;
}

static Project *
project_copy(const Project *project)
{
	Project *copy = palloc(sizeof(Project));

	*copy = *project;
	copy->project = pstrdup(project->project);
	return copy;
}

/* A serializable transaction needs a predicate lock on what it relies on. */
static void
project_rely_on(int index, ScanKeyData key)
{
	scan_first(&projects, index, &key, 1, NULL);
}

/* Reads a row into the cache's memory.  Returns false if there is no such project. */
static bool
project_load(Cache *cache, int index, ScanKeyData key, bool is_default, Project *row)
{
	List *rows = cache_read(cache, index, key, 1);

	if (rows == NIL && !is_default)
		return false;
	*row = rows == NIL ? default_project : *(Project *) linitial(rows);
	row->project = MemoryContextStrdup(cache->context, row->project);
	return true;
}

/* The caller's own copy, or NULL if there is no such project. */
Project *
project_find(const char *name)
{
	NamedProject *cached;
	Project		  row;

	if (IsolationIsSerializable())
		project_rely_on(BY_NAME, scan_key_text(1, name));

	if ((cached = cache_find(&by_name, name)) == NULL)
	{
		if (!project_load(&by_name, BY_NAME, scan_key_text(1, name), project_is_default(name), &row))
			return NULL;
		cached = cache_enter(&by_name, name);
		cached->row = row;
	}
	return project_copy(&cached->row);
}

/* Likewise. */
Project *
project_find_by_key(int32 project_key)
{
	KeyedProject *cached;
	Project		  row;

	if (IsolationIsSerializable())
		project_rely_on(BY_KEY, scan_key_int4(1, BTEqualStrategyNumber, project_key));

	if ((cached = cache_find(&by_key, &project_key)) == NULL)
	{
		if (!project_load(&by_key, BY_KEY, scan_key_int4(1, BTEqualStrategyNumber, project_key),
						  project_key == PROJECT_DEFAULT_KEY, &row))
			return NULL;
		cached = cache_enter(&by_key, &project_key);
		cached->row = row;
	}
	return project_copy(&cached->row);
}

/* Moves whenever this backend hears that a project may have changed. */
uint64
project_changes(void)
{
	return projects.invalidations;
}
