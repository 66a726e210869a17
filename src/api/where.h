/*
 * where.h
 *     Keeps a call that changes something behind the rest of its WHERE.
 */
#ifndef FAIRSCHED_WHERE_H
#define FAIRSCHED_WHERE_H

extern void where_install(void);

#endif
