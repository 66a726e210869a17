/*
 * slots.h
 *     Keeps a project within its max_running.
 */
#ifndef FAIRSCHED_SLOTS_H
#define FAIRSCHED_SLOTS_H

#include "store/project.h"

extern bool slots_has_free(const Project *project);
extern bool slots_take(int32 project_key, int64 *slot);
extern void slots_leases_written(void);

#endif
