/*
 * project.h
 *     The table "projects".
 */
#ifndef FAIRSCHED_PROJECT_H
#define FAIRSCHED_PROJECT_H

#include "storage/itemptr.h"

#define PROJECT_DEFAULT_NAME  "default"
#define PROJECT_DEFAULT_KEY	  0
#define PROJECT_DEFAULT_SHARE 1

/* A project that still has this first_slot has had its max_running since it was created. */
#define PROJECT_FIRST_SLOT 1

typedef struct Project
{
	ItemPointerData tid;
	const char	   *project;
	int32			project_key;
	double			share;
	Oid				owner;		 /* InvalidOid if any submitter may use it */
	int32			max_running; /* 0 if there is no limit */
	bool			paused;
	int64			first_slot;
} Project;

/* A job's or a lease's field "project" is NULL for the default. */
static inline const char *
project_name(const char *stored)
{
	return stored == NULL ? PROJECT_DEFAULT_NAME : stored;
}

extern Project *project_find(const char *name);
extern Project *project_find_by_key(int32 project_key);
extern Project *project_implied_for(Oid role);
extern uint64	project_changes(void);
extern void		project_guard(int32 project_key, bool alone);

extern Project *project_lock(const char *name);
extern bool		project_insert(Project *project);
extern bool		project_limit_is_passed(const Project *inserted);
extern void		project_update(Project *project);
extern void		project_delete(const Project *project);

extern void project_begin_limit_change(int32 project_key);
extern bool project_limit_is_changing(int32 project_key);

#endif
