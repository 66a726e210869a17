/*
 * project.c
 *     The table "projects".
 *
 * Every lease needs its project and few calls change one, so each backend caches them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"

#include "bounds.h"
#include "store/cache.h"
#include "store/catalog.h"
#include "store/keylock.h"
#include "store/project.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/store.h"

#define BY_NAME	 0
#define BY_KEY	 1
#define BY_OWNER 2

#define LOAD_AT_ONCE 64

/* Projects share these, so that one transaction can change any number of limits. */
#define LIMIT_LOCKS 32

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

typedef struct ImpliedProject
{
	Oid	  role;
	int32 project_key;
} ImpliedProject;

static const Column columns[] = {
	COLUMN(Project, project, TEXT),
	COLUMN(Project, project_key, INT4),
	COLUMN(Project, share, FLOAT8),
	COLUMN(Project, owner, ROLE),
	COLUMN_OR_NULL(Project, max_running, INT4),
	COLUMN(Project, paused, BOOL),
	COLUMN(Project, first_slot, INT8),
};

static Table projects =
	TABLE("projects", Project, columns, "projects_pkey", "projects_key", "projects_owner");
static Cache	by_name = {&projects, HASH_STRINGS, LIMIT_NAME_BYTES + 1, sizeof(NamedProject)};
static Cache	by_key = {&projects, HASH_BLOBS, sizeof(int32), sizeof(KeyedProject)};
static Cache	by_role = {&projects, HASH_BLOBS, sizeof(Oid), sizeof(ImpliedProject)};
static Sequence project_keys = {"project_keys"};

static const Project default_project = {.project = PROJECT_DEFAULT_NAME,
										.project_key = PROJECT_DEFAULT_KEY,
										.share = PROJECT_DEFAULT_SHARE,
										.first_slot = PROJECT_FIRST_SLOT};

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

static void
project_remember_by_key(const Project *row)
{
	Project kept = *row;

	kept.project = MemoryContextStrdup(by_key.context, row->project);
	((KeyedProject *) cache_enter(&by_key, &row->project_key))->row = kept;
}

/* Projects take turns, so a backend that needs one will soon need its neighbours. */
static void
project_load_near(int32 project_key)
{
	int32 first = project_key - project_key % LOAD_AT_ONCE;
	List *rows =
		cache_read(&by_key, BY_KEY, scan_key_int4(1, BTGreaterEqualStrategyNumber, first), LOAD_AT_ONCE);
	ListCell *cell;

	if (first == PROJECT_DEFAULT_KEY && (rows == NIL || ((Project *) linitial(rows))->project_key != first))
		project_remember_by_key(&default_project);
	foreach(cell, rows)
	{
		const Project *row = lfirst(cell);

		if (hash_search(by_key.entries, &row->project_key, HASH_FIND, NULL) == NULL)
			project_remember_by_key(row);
	}
}

/* Likewise. */
Project *
project_find_by_key(int32 project_key)
{
	KeyedProject *cached;

	if (IsolationIsSerializable())
		project_rely_on(BY_KEY, scan_key_int4(1, BTEqualStrategyNumber, project_key));

	if ((cached = cache_find(&by_key, &project_key)) == NULL)
	{
		project_load_near(project_key);
		if ((cached = hash_search(by_key.entries, &project_key, HASH_FIND, NULL)) == NULL)
			return NULL;
	}
	return project_copy(&cached->row);
}

/* The project that this role owns, if it owns just one, or else the default.  NULL if it has just been dropped. */
Project *
project_implied_for(Oid role)
{
	ImpliedProject *cached = cache_find(&by_role, &role);

	if (cached == NULL)
	{
		ScanKeyData key;
		List	   *owned;

		ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(role));
		owned = cache_read(&by_role, BY_OWNER, key, 2);
		cached = cache_enter(&by_role, &role);
		cached->project_key =
			list_length(owned) == 1 ? ((Project *) linitial(owned))->project_key : PROJECT_DEFAULT_KEY;
	}
	return project_find_by_key(cached->project_key);
}

/* Moves whenever this backend hears that a project may have changed. */
uint64
project_changes(void)
{
	return projects.invalidations;
}

/* Those who add jobs share this lock, and drop_project takes it alone.  Afterwards the caches show what it did. */
void
project_guard(int32 project_key, bool alone)
{
	keylock_acquire_one_of_many(KEYLOCK_PROJECT, KEYLOCK_ALL_PROJECTS, (uint32) project_key, alone);
	AcceptInvalidationMessages();
}

/* The project's row, locked for a change, or NULL. */
Project *
project_lock(const char *name)
{
	Project	   *row = palloc(sizeof(Project));
	ScanKeyData key = scan_key_text(1, name);

	if (project_is_default(name))
		row_insert_if_new(&projects, &default_project);
	return scan_first(&projects, BY_NAME, &key, 1, row) && row_lock(&projects, row, LockWaitBlock) ? row
																								   : NULL;
}

/* Gives the project its key.  Returns false if the name is taken. */
bool
project_insert(Project *project)
{
	if (project_find(project->project) != NULL)
		return false;
	project->project_key = (int32) catalog_next_value(&project_keys);
	return row_insert_if_new(&projects, project);
}

/* Are there more than LIMIT_PROJECTS, besides the default?  They are counted only once that many keys have been used. */
bool
project_limit_is_passed(const Project *inserted)
{
	ScanKeyData key = scan_key_int4(1, BTGreaterStrategyNumber, PROJECT_DEFAULT_KEY);
	RowScan		scan;
	int			count = 0;

	if (inserted->project_key <= LIMIT_PROJECTS)
		return false;

	keylock_acquire(KEYLOCK_PROJECT_COUNT, 0, ExclusiveLock);
	store_see_latest();
	scan_begin(&scan, &projects, BY_KEY, &key, 1);
	while (scan_next(&scan, NULL))
		count++;
	scan_end(&scan);
	store_refresh();
	return count > LIMIT_PROJECTS;
}

void
project_update(Project *project)
{
	row_update(&projects, project);
	CacheInvalidateRelcache(projects.relation);
}

void
project_delete(const Project *project)
{
	row_delete(&projects, project, LockWaitBlock);
	CacheInvalidateRelcache(projects.relation);
}

void
project_begin_limit_change(int32 project_key)
{
	keylock_acquire(KEYLOCK_PROJECT_LIMIT, (uint32) project_key % LIMIT_LOCKS, RowExclusiveLock);
}

/* If not, every backend has been sent word of the last change: a commit does that before it releases its locks. */
bool
project_limit_is_changing(int32 project_key)
{
	return !keylock_is_free(KEYLOCK_PROJECT_LIMIT, (uint32) project_key % LIMIT_LOCKS, ShareLock);
}
