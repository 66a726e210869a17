/*
 * sift.c
 *     Looks for a value in a column that has no index.
 *
 * This is for rare calls, where an index would cost the common ones more than it
 * saves.  It reads each page once at most, and copies no row.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/pg_collation.h"
#include "utils/lsyscache.h"

#include "store/scan.h"
#include "store/sift.h"
#include "store/store.h"
#include "store/table.h"

static bool
sift_has(Table *table, ScanKeyData key)
{
	TupleTableSlot *slot = table->state->read_slot;
	TableScanDesc	scan;
	bool			found;

	/* A table that has been emptied keeps its pages, but its index does not lead to them. */
	if (!scan_first(table, 0, NULL, 0, NULL))
		return false;

	scan = table_beginscan(table->relation, store_snapshot(), 1, &key);
	found = table_scan_getnextslot(scan, ForwardScanDirection, slot);
	ExecClearTuple(slot);
	table_endscan(scan);
	return found;
}

static AttrNumber
sift_column(Table *table, const char *column)
{
	table_use(table);
	return get_attnum(table->relid, column);
}

bool
sift_has_text(Table *table, const char *column, const char *value)
{
	ScanKeyData key = scan_key_text(sift_column(table, column), value);

	key.sk_collation = C_COLLATION_OID;
	return sift_has(table, key);
}

bool
sift_has_int4(Table *table, const char *column, int32 value)
{
	return sift_has(table, scan_key_int4(sift_column(table, column), BTEqualStrategyNumber, value));
}
