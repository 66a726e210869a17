/*
 * failing.c
 *     The table "failing_projects".
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "store/failing.h"
#include "store/keylock.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/table.h"

/* Rows share locks, so that one transaction cannot fill the lock table. */
#define LOCKS 256

static const Column columns[] = {
	COLUMN(FailingRow, queue, TEXT),		 COLUMN(FailingRow, project_key, INT4),
	COLUMN(FailingRow, project, TEXT),		 COLUMN(FailingRow, since, TIMESTAMP),
	COLUMN(FailingRow, ended_at, TIMESTAMP),
};

static Table failing = TABLE("failing_projects", FailingRow, columns, "failing_projects_pkey");

/* The latest version, at any isolation level, or NULL. */
FailingRow *
failing_find(const char *queue, int32 project_key)
{
	ScanKeyData keys[] = {scan_key_text(1, queue), scan_key_int4(2, BTEqualStrategyNumber, project_key)};
	List	   *rows;

	store_see_latest();
	rows = scan_list(&failing, 0, keys, lengthof(keys), 1);
	store_refresh();
	return rows == NIL ? NULL : linitial(rows);
}

List *
failing_list(void)
{
	return scan_list(&failing, 0, NULL, 0, PG_INT32_MAX);
}

bool
failing_any_exists(void)
{
	return scan_first(&failing, 0, NULL, 0, NULL);
}

/* An insertion would wait for a rival's, so the lock is not the row's. */
bool
failing_try_lock(const char *queue, int32 project_key)
{
	uint32 hash = hash_bytes((const unsigned char *) queue, (int) strlen(queue));

	return keylock_try(KEYLOCK_FAILING, (hash + (uint32) project_key) % LOCKS, ExclusiveLock);
}

void
failing_insert(FailingRow *row)
{
	row_insert(&failing, row);
}

void
failing_update(FailingRow *row)
{
	row_update(&failing, row);
}

void
failing_delete(const FailingRow *row)
{
	row_delete(&failing, row, LockWaitBlock);
}
