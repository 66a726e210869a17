/*
 * watch.h
 *     The leases that get a backup if they run for too long.
 *
 * A row is inserted with its lease.  From then on it is changed only under the job's lock.
 */
#ifndef FAIRSCHED_WATCH_H
#define FAIRSCHED_WATCH_H

#include "store/lease.h"

typedef struct Watch
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	int64			kind; /* the same for leases of one project and of about one cost */
	TimestampTz		assigned_at;
	double			cost;
	int32			queue_key;
	int32			node_key;
	const char	   *account;
} Watch;

extern int32  watch_project_key(const Watch *watch);
extern double watch_least_cost(const Watch *watch);

extern void watch_insert(int32 queue_key, const Lease *lease, const Policy *policy);
extern void watch_scan(RowScan *scan, int32 queue_key, int64 from_kind);
extern void watch_delete_of_job(int64 job_id);

#endif
