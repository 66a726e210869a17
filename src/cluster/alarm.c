/*
 * alarm.c
 *     Cancels a call to another server that takes too long.
 *
 * PL/Proxy limits the time of a query, but a foreign server has no option that limits
 * the time to connect.  A server that has frozen would hold its caller for ever.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timeout.h"

#include "api/api.h"
#include "cluster/alarm.h"

static TimeoutId alarm_id = MAX_TIMEOUTS;

static void
alarm_ring(void)
{
	InterruptPending = true;
	QueryCancelPending = true;
}

/* Returns true if it has rung. */
bool
alarm_stop(void)
{
	bool rung;

	if (alarm_id == MAX_TIMEOUTS)
		return false;
	disable_timeout(alarm_id, true);
	rung = get_timeout_indicator(alarm_id, true);
	if (rung)
		QueryCancelPending = false;
	return rung;
}

SQL_FUNCTION(cluster_set_alarm, v1)
{
	if (alarm_id == MAX_TIMEOUTS)
		alarm_id = RegisterTimeout(USER_TIMEOUT, alarm_ring);
	enable_timeout_after(alarm_id, PG_GETARG_INT32(0) * 1000);
	PG_RETURN_VOID();
}

SQL_FUNCTION(cluster_stop_alarm, v1)
{
	PG_RETURN_BOOL(alarm_stop());
}
