/*
 * retained.h
 *     The rows that retention deletes.
 */
#ifndef FAIRSCHED_RETAINED_H
#define FAIRSCHED_RETAINED_H

#include "store/walk.h"

extern int64 retained_forget(Retained kind, Walk *walk);

#endif
