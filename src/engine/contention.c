/*
 * contention.c
 *     Keeps one transaction from holding up the work of others.
 *
 * A row lock lasts as long as its transaction, which a client may forget to end.
 * So a call never waits long for a row that another party holds, and takes no row
 * that a bystander needs unless it is sure to give it up soon.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/call.h"
#include "engine/contention.h"

/* Gives a lock's holder a moment to commit, which most are about to.  Returns false if no pause is left. */
bool
contention_pause(int *pauses_left)
{
	if (*pauses_left <= 0)
		return false;
	(*pauses_left)--;
	pg_usleep(1000);
	CHECK_FOR_INTERRUPTS();
	return true;
}

/* For a node that the caller does not speak for.  Outside a block, the transaction ends with the statement. */
bool
contention_may_lock_bystander(const NodeRow *node)
{
	return !call_is_in_block() || node_is_locked(node);
}
