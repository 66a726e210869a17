/*
 * await.c
 *     A submitter waits for a stream's next result.
 *
 * It is woken by the commit of whoever finishes one of the stream's jobs, closes
 * it or drops it.  Results can also come from a prepared transaction or another
 * server, which wake nobody, so it looks for itself now and then.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "engine/submitting/await.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/transaction.h"
#include "shared/waiter.h"
#include "store/store.h"

#define POLL		 USECS_PER_SEC
#define UNWOKEN_POLL (USECS_PER_SEC / 10)

/* It holds no table's lock meanwhile. */
static void
await_sleep(TimestampTz now, TimestampTz until)
{
	Duration poll = RecoveryInProgress() || instance_current() == 0 ? UNWOKEN_POLL : POLL;

	store_release();
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 TimestampDifferenceMilliseconds(now, Min(until, now + poll)), PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	AcceptInvalidationMessages();
	CHECK_FOR_INTERRUPTS();
}

/* Reads as streams_read() does.  If that finds nothing and more may come, it waits. */
void
await_results(const StreamRead *read, Duration wait)
{
	TimestampTz	  start = GetCurrentTimestamp();
	TimestampTz	  until = start + Min(wait, clock_from_ms(settings.max_wait));
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	/* An error ends the wait too: see shared/transaction.c. */
	transaction_note_call();
	waiter_begin_for_stream(read->stream);
	store_refresh();

	while (!streams_read(read) && store_may_wait())
	{
		TimestampTz now = GetCurrentTimestamp();

		if (now < start || now >= until)
			break;
		await_sleep(now, until);
		MemoryContextReset(context);
	}

	waiter_end(0);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
