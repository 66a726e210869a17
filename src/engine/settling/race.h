/*
 * race.h
 *     Ends the race between a straggler and its backup.
 */
#ifndef FAIRSCHED_RACE_H
#define FAIRSCHED_RACE_H

#include "nodes/pg_list.h"

extern void race_decide_at_commit(int64 job_id);
extern void race_decide_deferred(const List *endings);

#endif
