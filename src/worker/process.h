/*
 * process.h
 *     What the launcher and the sweepers have in common.
 */
#ifndef FAIRSCHED_PROCESS_H
#define FAIRSCHED_PROCESS_H

#include "postmaster/bgworker.h"

#include "clock.h"

extern BackgroundWorker process_describe(const char *type, const char *function);
extern void				process_start(Oid database);
extern void				process_sleep(Duration duration);
extern bool				process_is_in_the_way(Oid database);

#endif
