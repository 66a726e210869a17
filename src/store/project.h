/*
 * project.h
 *     The table "projects".
 */
#ifndef FAIRSCHED_PROJECT_H
#define FAIRSCHED_PROJECT_H

#include "storage/itemptr.h"
#include "storage/lockdefs.h"

#define PROJECT_DEFAULT_NAME "default"
#define PROJECT_DEFAULT_KEY	 0

typedef struct Project
{
	ItemPointerData tid;
	const char	   *project;
	int32			project_key;
	double			share;
	Oid				owner;		 /* InvalidOid if any submitter may use it */
	int32			max_running; /* 0 if there is no limit */
	bool			paused;
} Project;

/* A job's or a lease's field "project" is NULL for the default. */
static inline const char *
project_name(const char *stored)
{
	return stored == NULL ? PROJECT_DEFAULT_NAME : stored;
}

extern Project *project_find(const char *name);
extern Project *project_find_by_key(int32 project_key);
extern uint64	project_changes(void);

#endif
