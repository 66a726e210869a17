/*
 * dismissal.h
 *     Sends the sweeper out of a database that is being dropped.
 */
#ifndef FAIRSCHED_DISMISSAL_H
#define FAIRSCHED_DISMISSAL_H

extern void dismissal_send_out(Oid database);

#endif
