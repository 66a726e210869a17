/*
 * alarm.h
 *     Cancels a call to another server that takes too long.
 */
#ifndef FAIRSCHED_ALARM_H
#define FAIRSCHED_ALARM_H

extern bool alarm_stop(void);

#endif
