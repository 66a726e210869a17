/*
 * lenders.c
 *     Which backends are between deciding on leases and writing them.
 *
 * No scan can find such a lease, so whoever needs an exact count waits until it
 * is written.  That is part of one call, in which the lender waits for no lock.
 * Each backend writes a word of its own, and no lock is needed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/proc.h"

#include "shared/layout.h"
#include "shared/lenders.h"

#define NAP_MICROS 500
#define MAX_NAPS   100

static bool inside;

static pg_atomic_uint64 *
lenders_own_word(void)
{
	return &shared.lenders[MyProc - ProcGlobal->allProcs].entered;
}

/* The caller reads invalidations next.  So it hears of a change, or else whoever acts on that change sees it here. */
void
lenders_enter(void)
{
	inside = true;
	pg_atomic_exchange_u64(lenders_own_word(), pg_atomic_read_u64(&shared.control->lenders_mark));
}

void
lenders_leave(void)
{
	if (!inside)
		return;
	pg_write_barrier();
	pg_atomic_write_u64(lenders_own_word(), 0);
	inside = false;
}

bool
lenders_is_inside(void)
{
	return inside;
}

/* Tells those who have entered by now from those who will. */
uint64
lenders_mark(void)
{
	return pg_atomic_fetch_add_u64(&shared.control->lenders_mark, 1);
}

static bool
lenders_entered_by(pg_atomic_uint64 *word, uint64 mark)
{
	uint64 entered = pg_atomic_read_u64(word);

	return entered != 0 && entered <= mark && word != lenders_own_word();
}

/* Have all the others who entered by this mark left?  It gives them a moment. */
bool
lenders_await(uint64 mark)
{
	int naps = 0;

	for (int backend = 0; backend < MaxBackends; backend++)
	{
		while (lenders_entered_by(&shared.lenders[backend].entered, mark))
		{
			if (++naps > MAX_NAPS)
				return false;
			pg_usleep(NAP_MICROS);
		}
	}
	pg_memory_barrier();
	return true;
}
