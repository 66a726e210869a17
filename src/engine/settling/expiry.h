/*
 * expiry.h
 *     Cancels the jobs that are past their expires_at.
 */
#ifndef FAIRSCHED_EXPIRY_H
#define FAIRSCHED_EXPIRY_H

#include "store/job.h"
#include "store/walk.h"

extern void expiry_watch_new(const List *jobs);
extern void expiry_watch_again(Job *job, bool lift_if_passed, TimestampTz now);
extern void expiry_cancel_batch(Walk *walk);
extern bool expiry_may_be_near(void);

#endif
