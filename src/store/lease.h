/*
 * lease.h
 *     Open leases, and the log of those that have ended.
 *
 * An open lease is changed or ended under its node's row lock, with one exception:
 * whoever holds its job's lock may take it back, through lease_try_delete().
 */
#ifndef FAIRSCHED_LEASE_H
#define FAIRSCHED_LEASE_H

#include "storage/itemptr.h"
#include "utils/uuid.h"

#include "clock.h"
#include "policy/policy.h"
#include "store/census.h"
#include "store/scan.h"
#include "store/walk.h"

typedef enum Outcome
{
	OUTCOME_PENDING,
	OUTCOME_COMPLETED,
	OUTCOME_FAILED,
	OUTCOME_EXPIRED,
	OUTCOME_RELEASED,
	OUTCOME_CANCELLED,
	OUTCOME_OUTVOTED,
	OUTCOME_REJECTED,
	OUTCOME_SUPERSEDED
} Outcome;

typedef enum GrantReason
{
	GRANT_FIRST_IN_LINE,
	GRANT_ENOUGH_FOR_ALL,
	GRANT_HELD_TOO_LONG,
	GRANT_FIRST_COME,
	GRANT_UNTRACKED,
	GRANT_BACKUP
} GrantReason;

typedef struct Lease
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	pg_uuid_t		lease_id;
	int32			node_key;
	const char	   *node_id;
	const char	   *account;
	const char	   *queue;
	const char	   *stream;
	const char	   *project; /* NULL for the default */
	double			cost;
	int32			attempt;
	TimestampTz		assigned_at;
	bool			resumed; /* from a checkpoint that holds another account's work */

	/* Why it was granted. */
	Strategy	strategy;
	GrantReason reason;
	double		weight;
	double		reputation;
	double		recent_jobs_count;
	double		standing;
	int32		place_in_line;
	bool		in_cooldown;
	Duration	waited;
	bool		held_for_busy;

	/* While it is open. */
	TimestampTz deadline;
	TimestampTz renewed_at;
	Duration	lease_duration;
	Duration	max_runtime; /* its job's own, or 0 */
	bool		in_quorum;
	bool		has_checkpoint;
	bool		may_race; /* see engine/settling/race.c */
	int32		project_key;
	int64		slot; /* 0 unless its project had a max_running */

	/* Once it has ended. */
	TimestampTz ended_at;
	Outcome		outcome;
	bool		answered;
	const char *error;
	const char *claim_account; /* its account, if the failure is claimed to be permanent; not logged */
	Duration	worked;		   /* by the nodes of a leaf, or 0; not logged either */
} Lease;

/* What the job's project pays for.  A job waits on a leaf for part of the time that the leaf holds it. */
static inline Duration
lease_time_spent(const Lease *lease)
{
	return lease->worked != 0 ? lease->worked : lease->ended_at - lease->assigned_at;
}

extern const char *const lease_outcome_names[];
extern const char *const lease_reason_names[];

extern void	 lease_identify(Lease *lease);
extern int64 lease_job_of(const pg_uuid_t *lease_id);
extern bool	 lease_has_id(const Lease *lease, const pg_uuid_t *lease_id);
extern int	 lease_order(const Lease *first, const Lease *second);

extern void		  lease_insert_all(const List *leases);
extern Lease	 *lease_recall(const pg_uuid_t *lease_id);
extern List		 *lease_list_of_jobs(const int64 *job_ids, int count);
extern List		 *lease_list_of_node(int32 node_key, int in_flight);
extern Inspection lease_inspect_of_node(int32 node_key, int in_flight, ItemPointerData guess);
extern Lease	 *lease_find(const pg_uuid_t *lease_id);
extern List		 *lease_walk_by_deadline(Walk *walk, GapIndex gaps);
extern bool		  lease_any_may_be_open(void);
extern bool		  lease_exists(const char *queue);
extern bool		  lease_exists_in_project(int32 project_key);
extern Census	  lease_count_older(int32 project_key, int64 first_slot);
extern bool		  lease_reread(Lease *lease);
extern bool		  lease_lock(Lease *lease);
extern bool		  lease_try_lock(Lease *lease);
extern bool		  lease_update(Lease *lease);
extern void		  lease_await(Lease *lease);
extern void		  lease_await_writers(const List *leases);
extern bool		  lease_try_delete(Lease *lease);
extern bool		  lease_delete(Lease *lease);

extern void	 lease_log_all(const List *leases);
extern List *lease_log_of_job(int64 job_id);
extern void	 lease_log_revise(Lease *lease, Outcome outcome, const char *error);

#endif
