/*
 * rights.h
 *     Ownership.  Who may call which function is left to GRANT.
 */
#ifndef FAIRSCHED_RIGHTS_H
#define FAIRSCHED_RIGHTS_H

#include "store/job.h"

extern bool rights_of_admin(void);
extern void rights_require(Oid owner, const char *kind, const char *name);
extern void rights_require_job(const Job *job);

#endif
