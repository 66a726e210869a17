/*
 * portfolio.h
 *     Projects come, change and go.
 */
#ifndef FAIRSCHED_PORTFOLIO_H
#define FAIRSCHED_PORTFOLIO_H

#include "store/project.h"

/* A setting that is zero in `set`, and is not reset, stays as it is. */
typedef struct ProjectChange
{
	Project set;
	bool	reset_share;
	bool	reset_owner;
	bool	reset_max_running;
} ProjectChange;

extern bool portfolio_create(Project *project, bool if_not_exists);
extern void portfolio_alter(const ProjectChange *change);
extern void portfolio_set_paused(const char *name, bool paused);
extern void portfolio_drop(const char *name);

#endif
