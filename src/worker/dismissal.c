/*
 * dismissal.c
 *     Sends the sweeper out of a database that is being dropped.
 *
 * DROP DATABASE ... WITH (FORCE) fails at once if it finds a process that its
 * user may not signal.  This is called before that, when the database is locked
 * and the user's right to drop it has been checked.  A sweeper that is woken
 * sees the lock and leaves, and no other can connect.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/wait_event.h"

#include "worker/dismissal.h"
#include "worker/sweeper.h"

/* Five seconds in all, as DROP DATABASE itself waits. */
#define TRIES	500
#define WAIT_MS 10

/* Returns true if there was one.  No lock is needed, since waking the wrong process does no harm. */
static bool
dismissal_wake_sweepers(Oid database)
{
	bool found = false;

	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		PGPROC	   *process = &ProcGlobal->allProcs[i];
		int			pid = process->pid;
		const char *type =
			pid != 0 && process->databaseId == database ? GetBackgroundWorkerTypeByPid(pid) : NULL;

		if (type != NULL && strcmp(type, SWEEPER_TYPE) == 0)
		{
			SetLatch(&process->procLatch);
			found = true;
		}
	}
	return found;
}

void
dismissal_send_out(Oid database)
{
	for (int i = 0; i < TRIES && dismissal_wake_sweepers(database); i++)
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, WAIT_MS,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}
