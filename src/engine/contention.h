/*
 * contention.h
 *     Keeps one transaction from holding up the work of others.
 */
#ifndef FAIRSCHED_CONTENTION_H
#define FAIRSCHED_CONTENTION_H

#include "store/node.h"

/* The pauses, of a millisecond each, that one call may spend on rows that it can do without. */
#define CONTENTION_PAUSES 10

extern bool contention_pause(int *pauses_left);
extern bool contention_may_lock_bystander(const NodeRow *node);

#endif
