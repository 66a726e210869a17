/*
 * barrier.h
 *     What the jobs of one submission wait for.
 *
 * A barrier's row lock guards its state and its dependencies.  It comes after
 * the locks of what it waits for, and before those of the jobs behind it.
 */
#ifndef FAIRSCHED_BARRIER_H
#define FAIRSCHED_BARRIER_H

#include "nodes/lockoptions.h"
#include "storage/itemptr.h"

#include "store/scan.h"

typedef enum BarrierState
{
	BARRIER_WAITING,
	BARRIER_OPEN,	 /* its jobs become ready */
	BARRIER_BROKEN,	 /* they are cancelled */
	BARRIER_OVERFULL /* they fail */
} BarrierState;

typedef struct Barrier
{
	ItemPointerData tid;
	int64			barrier_id;
	int32			dependencies;
	int32			unmet;
	bool			with_inputs;
	BarrierState	state;
	const char	   *stream;
	const char	   *after_stream;
	const char	   *cause;
	Datum			inputs;
} Barrier;

typedef struct Dependency
{
	ItemPointerData tid;
	int64			barrier_id;
	int64			awaited_id; /* a job, or an AwaitedStream */
	int32			ordinal;
	bool			met;
} Dependency;

static inline bool
dependency_is_on_stream(const Dependency *dependency, const Barrier *barrier)
{
	return barrier->after_stream != NULL && dependency->ordinal == barrier->dependencies - 1;
}

extern void barrier_insert(Barrier *barrier);
extern bool barrier_find(int64 barrier_id, Barrier *barrier);
extern bool barrier_lock(int64 barrier_id, Barrier *barrier, LockWaitPolicy wait);
extern bool barrier_is_locked(const Barrier *barrier);
extern void barrier_update(Barrier *barrier);
extern void barrier_delete(const Barrier *barrier);
extern void barrier_scan_stream(RowScan *scan, const char *stream);

extern void	 dependency_insert_all(const List *rows);
extern void	 dependency_update(Dependency *dependency);
extern void	 dependency_delete(const Dependency *dependency);
extern List *dependency_list(int64 barrier_id, int32 from_ordinal, int limit);
extern List *dependency_list_between(int64 awaited_id, int64 barrier_id);
extern void	 dependency_sort_for_pinning(List *rows);
extern int64 dependency_next_barrier(int64 awaited_id, int64 from_barrier_id);
extern bool	 dependency_any_may_exist(void);

#endif
