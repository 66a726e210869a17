/*
 * troubles.c
 *     The table "node_troubles".
 */
#include "postgres.h"

#include "store/row.h"
#include "store/scan.h"
#include "store/table.h"
#include "store/troubles.h"

#define BY_PROJECT 1

/* The policy's times are seconds, and the table's are timestamps. */
typedef struct Stored
{
	TroubleRow	row;
	TimestampTz failed_at;
	TimestampTz kept_until;
	TimestampTz quarantined_until;
	TimestampTz old_quarantined_until;
} Stored;

static const Column columns[] = {
	COLUMN_AS(Stored, row.node_key, INT4, "node_key", false),
	COLUMN_AS(Stored, row.queue, TEXT, "queue", false),
	COLUMN_AS(Stored, row.project_key, INT4, "project_key", false),
	COLUMN_AS(Stored, row.node_id, TEXT, "node_id", false),
	COLUMN_AS(Stored, row.trouble.failures, INT4, "failures", false),
	COLUMN_AS(Stored, row.trouble.claims, INT4, "claims", false),
	COLUMN_AS(Stored, row.trouble.successes, INT4, "successes", false),
	COLUMN_AS(Stored, row.trouble.exclusions, INT4, "exclusions", false),
	COLUMN_AS(Stored, row.trouble.reputation_lost, FLOAT8, "reputation_lost", false),
	COLUMN_AS(Stored, row.trouble.before.quarantines, INT4, "old_quarantines", false),
	COLUMN_AS(Stored, row.trouble.before.on_probation, BOOL, "old_on_probation", false),
	COLUMN(Stored, failed_at, TIMESTAMP),
	COLUMN(Stored, kept_until, TIMESTAMP),
	COLUMN(Stored, quarantined_until, TIMESTAMP),
	COLUMN(Stored, old_quarantined_until, TIMESTAMP),
};

static Table troubles =
	TABLE("node_troubles", Stored, columns, "node_troubles_pkey", "node_troubles_project");

static TroubleRow *
troubles_convert(Stored *stored)
{
	Trouble *trouble = &stored->row.trouble;

	trouble->failed_at = clock_seconds(stored->failed_at);
	trouble->kept_until = clock_seconds(stored->kept_until);
	trouble->quarantined_until = clock_seconds(stored->quarantined_until);
	trouble->before.quarantined_until = clock_seconds(stored->old_quarantined_until);
	return &stored->row;
}

static List *
troubles_convert_all(List *rows)
{
	ListCell *cell;

	foreach(cell, rows)
		lfirst(cell) = troubles_convert(lfirst(cell));
	return rows;
}

/* The row, or a new one.  The newest version is mostly the last in the index, so it looks there first. */
TroubleRow
troubles_read(const NodeRow *node, const char *queue, int32 project_key)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, node->node_key), scan_key_text(2, queue),
						  scan_key_int4(3, BTEqualStrategyNumber, project_key)};
	RowScan		scan;
	Stored		stored;
	bool		found;

	scan_begin(&scan, &troubles, 0, keys, lengthof(keys));
	scan.direction = BackwardScanDirection;
	found = scan_next(&scan, &stored);
	scan_end(&scan);
	if (found)
		return *troubles_convert(&stored);
	return (TroubleRow){
		.node_key = node->node_key, .queue = queue, .project_key = project_key, .node_id = node->node_id};
}

List *
troubles_of_node(int32 node_key)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, node_key);

	return troubles_convert_all(scan_list(&troubles, 0, &key, 1, PG_INT32_MAX));
}

/* Those whose latest failure is within these times. */
List *
troubles_of_project(const char *queue, int32 project_key, TimestampTz from, TimestampTz to, int limit)
{
	ScanKeyData keys[] = {scan_key_text(1, queue), scan_key_int4(2, BTEqualStrategyNumber, project_key),
						  scan_key_time(3, BTGreaterEqualStrategyNumber, from),
						  scan_key_time(3, BTLessEqualStrategyNumber, to)};

	return troubles_convert_all(scan_list(&troubles, BY_PROJECT, keys, lengthof(keys), limit));
}

void
troubles_save(const TroubleRow *row)
{
	const Trouble *trouble = &row->trouble;
	Stored		   stored = {*row, clock_micros(trouble->failed_at), clock_micros(trouble->kept_until),
							 clock_micros(trouble->quarantined_until),
							 clock_micros(trouble->before.quarantined_until)};

	if (troubles_is_stored(row))
		row_update(&troubles, &stored);
	else
		row_insert(&troubles, &stored);
}

void
troubles_delete(const TroubleRow *row)
{
	row_delete(&troubles, row, LockWaitBlock);
}
