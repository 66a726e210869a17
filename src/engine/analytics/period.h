/*
 * period.h
 *     How much of a record falls within a period.
 */
#ifndef FAIRSCHED_PERIOD_H
#define FAIRSCHED_PERIOD_H

#include "store/history.h"

extern bool period_take(const Period *period, const HistoryRecord *record, Activity *part);

#endif
