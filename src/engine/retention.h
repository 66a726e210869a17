/*
 * retention.h
 *     Which old rows the sweeper tries to delete next.
 */
#ifndef FAIRSCHED_RETENTION_H
#define FAIRSCHED_RETENTION_H

#include "shared/sweep_state.h"

extern bool retention_forget(Retained kind, SweepMarks *marks, TimestampTz cutoff);
extern void retention_hurry(SweepMarks *marks);

#endif
