/*
 * audit.h
 *     Records an admin's call in "events".
 */
#ifndef FAIRSCHED_AUDIT_H
#define FAIRSCHED_AUDIT_H

#include "fmgr.h"

extern Datum audit_end_call(FunctionCallInfo fcinfo, const char *node_id, const char *queue);
extern Datum audit_skip_call(void);

#endif
