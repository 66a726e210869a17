/*
 * sweeper.h
 *     The background worker of one database.
 */
#ifndef FAIRSCHED_SWEEPER_H
#define FAIRSCHED_SWEEPER_H

#include "postmaster/bgworker.h"

#define SWEEPER_TYPE "fairsched sweeper"

extern PGDLLEXPORT void fairsched_sweeper_main(Datum argument);

#endif
