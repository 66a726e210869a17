/*
 * scan.h
 *     Reads rows through an index, whatever the statistics say.
 */
#ifndef FAIRSCHED_SCAN_H
#define FAIRSCHED_SCAN_H

#include "access/genam.h"
#include "access/skey.h"
#include "executor/tuptable.h"
#include "nodes/pg_list.h"

struct Table;

typedef struct RowScan
{
	struct Table *table;
	IndexScanDesc index;
	Snapshot	  snapshot;
	Buffer		  map;		 /* of the visibility map, for scan_pass() */
	ScanDirection direction; /* forward, unless it is changed before the first row */
	bool		  doomed;	 /* another transaction is deleting the last row, or has since */
} RowScan;

typedef enum RowFate
{
	ROW_ABSENT,
	ROW_PRESENT,
	ROW_IN_FLUX /* another transaction is inserting, updating or deleting it */
} RowFate;

/* Rows that were read without a lock, and what stood in the way. */
typedef struct Inspection
{
	List *rows;
	int	  taken;  /* of those, the ones that are not free; see hold_is_free() */
	int	  passed; /* entries that led to no visible row, and that the next scan must pass too */
} Inspection;

/* Keys on a column of the index, counted from 1. */
extern ScanKeyData scan_key_int4(AttrNumber column, StrategyNumber strategy, int32 value);
extern ScanKeyData scan_key_int8(AttrNumber column, StrategyNumber strategy, int64 value);
extern ScanKeyData scan_key_time(AttrNumber column, StrategyNumber strategy, int64 value);
extern ScanKeyData scan_key_text(AttrNumber column, const char *value);

extern void scan_begin(RowScan *scan, struct Table *table, int index, ScanKey keys, int nkeys);
extern void scan_begin_count(RowScan *scan, struct Table *table, int index, ScanKey keys, int nkeys);
extern bool scan_next(RowScan *scan, void *row);
extern bool scan_next_in(RowScan *scan, void *row, MemoryContext context);
extern bool scan_pass(RowScan *scan);
extern void scan_end(RowScan *scan);
extern bool scan_is_doomed(TupleTableSlot *slot);

extern bool	   scan_first(struct Table *table, int index, ScanKey keys, int nkeys, void *row);
extern List	  *scan_list(struct Table *table, int index, ScanKey keys, int nkeys, int limit);
extern bool	   scan_job(struct Table *table, int64 job_id, void *row);
extern RowFate scan_peek(struct Table *table, int64 key, void *row);
extern List	  *scan_jobs(struct Table *table, const int64 *job_ids, int count);

extern Inspection scan_inspect(struct Table *table, int index, ScanKeyData key, int limit);

#endif
