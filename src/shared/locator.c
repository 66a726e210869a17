/*
 * locator.c
 *     Where the rows of recent leases are.
 *
 * It spares a completion the descent of an index.  A job has one slot, which
 * any later job may take, and the reader checks the row that it is led to.  So
 * there is no lock.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/layout.h"
#include "shared/locator.h"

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
locator_slot(int64 job_id)
{
	return &shared.locations[((uint64) job_id + murmurhash32(instance_current())) % LOCATOR_SLOTS];
}

static uint16
locator_lap(int64 job_id)
{
	return (uint16) (job_id / LOCATOR_SLOTS);
}

void
locator_remember(int64 job_id, ItemPointerData row)
{
	Location location = {{row, locator_lap(job_id)}};

	pg_atomic_write_u64(locator_slot(job_id), location.whole);
}

/* A guess, perhaps invalid, at the address of the job's latest lease. */
ItemPointerData
locator_recall(int64 job_id)
{
	Location location = {.whole = pg_atomic_read_u64(locator_slot(job_id))};

	if (location.parts.lap != locator_lap(job_id))
		ItemPointerSetInvalid(&location.parts.row);
	return location.parts.row;
}
