/*
 * job.h
 *     Jobs, their idempotency keys and their results.
 *
 * A job's row lock guards its budgets, the counting of its answers and the number of its copies.
 */
#ifndef FAIRSCHED_JOB_H
#define FAIRSCHED_JOB_H

#include "nodes/lockoptions.h"
#include "storage/itemptr.h"

#include "clock.h"
#include "store/address.h"
#include "store/scan.h"

typedef enum JobEnd
{
	JOB_COMPLETED,
	JOB_FAILED,
	JOB_CANCELLED
} JobEnd;

typedef struct Job
{
	ItemPointerData tid;
	int64			job_id;
	const char	   *stream;
	int64			stream_index; /* -1 outside a stream */
	TimestampTz		submitted_at;
	int64			place;
	double			cost;
	Oid				owner;
	int32			priority;
	int32			quorum;
	int32			copies;
	bool			spot_checked;
	bool			raced; /* it has been lent a backup */
	const char	   *queue;
	Datum			payload;
	Duration		lease_duration;
	int32			max_attempts;
	const char	   *idempotency_key;
	int32			attempts;
	int32			failures;
	int32			expiries;
	int32			rejections;
	Datum			failed_by;
	Datum			lost_by;
	const char	   *error;
	const char	   *project; /* NULL for the default */
	int32			project_key;
	int32			claims; /* see engine/settling/claim.c */
	const char	   *claim_account;
	int32			claim_node_key;
	TimestampTz		expires_at; /* 0 if it has none */
	Duration		max_runtime;

	/* On a leaf, what only the root has rows for. */
	const char *root_stream;
	int64		root_stream_index;

	/* Those that the root sent to a leaf, or outdated ones; see engine/dependencies/reblock.c. */
	Datum kept_inputs;
} Job;

typedef struct JobResult
{
	ItemPointerData tid;
	int64			job_id;
	TimestampTz		finished_at;
	bool			in_stream;
	JobEnd			state;
	Datum			result;
	const char	   *error;
	const char	   *stream; /* of a result that is being made; not stored */
} JobResult;

extern const char *const job_end_names[];

extern int64	  job_next_id(void);
extern int64	  job_claim_key(const Job *job);
extern void		  job_insert_all(const List *jobs);
extern bool		  job_find(int64 job_id, Job *job);
extern AddressRun job_begin_run(void);
extern bool		  job_find_at(AddressRun run, int64 job_id, ItemPointerData address, Job *job);
extern void		  job_scan_stream(RowScan *scan, const char *stream, int64 from_index, int64 before_index);
extern bool		  job_lock(Job *job, LockWaitPolicy wait);
extern bool		  job_pin(const Job *job);
extern bool		  job_is_locked(const Job *job);
extern void		  job_update(Job *job);
extern void		  job_delete(const Job *job);

extern bool	   job_find_result(int64 job_id, JobResult *result);
extern RowFate job_peek_result(int64 job_id, JobResult *result);
extern void	   job_insert_results(const List *results);
extern void	   job_delete_result(const JobResult *result);

#endif
