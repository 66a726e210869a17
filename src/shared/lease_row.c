/*
 * lease_row.c
 *     Where the rows of recent leases are.
 *
 * It spares a completion the descent of an index.  Without it, leasing and
 * completing a single job takes more of the backend's instructions, as callgrind
 * counts them: 3.2% in version 0.1.0, and 2.4% in 0.2.0.
 *
 * A job has one slot, which any later job may take, and the reader checks the
 * row that it is led to.  So there is no lock.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/lease_row.h"

typedef union Location
{
	struct
	{
		ItemPointerData row;
		uint16			lap; /* tells the jobs of a slot apart */
	} parts;
	uint64 whole;
} Location;

/* Databases number their jobs alike, so each starts at another slot. */
static pg_atomic_uint64 *
lease_row_slot(int64 job_id)
{
	return &shared.lease_rows[((uint64) job_id + murmurhash32(instance_current())) % LEASE_ROW_SLOTS];
}

static uint16
lease_row_lap(int64 job_id)
{
	return (uint16) (job_id / LEASE_ROW_SLOTS);
}

void
lease_row_remember(int64 job_id, ItemPointerData row)
{
	Location location = {{row, lease_row_lap(job_id)}};

	pg_atomic_write_u64(lease_row_slot(job_id), location.whole);
}

/* A guess, perhaps invalid, at the address of the job's latest lease. */
ItemPointerData
lease_row_recall(int64 job_id)
{
	Location location = {.whole = pg_atomic_read_u64(lease_row_slot(job_id))};

	if (location.parts.lap != lease_row_lap(job_id))
		ItemPointerSetInvalid(&location.parts.row);
	return location.parts.row;
}
