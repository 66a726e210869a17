/*
 * prepare.h
 *     Heartbeats in a transaction that turns out to be prepared.
 */
#ifndef FAIRSCHED_PREPARE_H
#define FAIRSCHED_PREPARE_H

extern void prepare_install(void);

#endif
