/*
 * projects.h
 *     Which project a job joins.
 */
#ifndef FAIRSCHED_PROJECTS_H
#define FAIRSCHED_PROJECTS_H

#include "compat.h"
#include "store/job.h"
#include "store/project.h"

extern COMPAT_NORETURN void projects_report_unknown(const char *name);
extern Project			   *projects_fetch_to_add(const char *name);
extern void					projects_join(Job *job, const Project *project);
extern void					projects_readmit(Job *job);

#endif
