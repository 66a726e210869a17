/*
 * support.c
 *     The SQL functions through which views see the policy and shared memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "api/api.h"
#include "engine/deadline.h"
#include "policy/health.h"
#include "policy/weight.h"
#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/memory.h"
#include "shared/roster.h"
#include "shared/seat.h"

/* In seconds.  No lease lasts this long, and no timestamp overflows by it. */
#define LONGEST_DURATION (200.0 * SECS_PER_YEAR)

static Datum
support_return_time(FunctionCallInfo fcinfo, TimestampTz time)
{
	fcinfo->isnull = time == 0;
	PG_RETURN_TIMESTAMPTZ(time);
}

SQL_FUNCTION(node_weight, v1)
{
	PG_RETURN_FLOAT8(weight_of(settings_policy(), PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1)));
}

SQL_FUNCTION(decayed, v1)
{
	PG_RETURN_FLOAT8(turn_decay(settings_policy(), PG_GETARG_FLOAT8(0),
								clock_seconds(PG_GETARG_TIMESTAMPTZ(1)),
								clock_seconds(GetCurrentTimestamp())));
}

SQL_FUNCTION(node_health, v1)
{
	HealthFacts facts = {.disabled = PG_GETARG_BOOL(0),
						 .unapproved = !PG_GETARG_BOOL(1) && settings.require_approval,
						 .quarantined = GetCurrentTimestamp() < PG_GETARG_TIMESTAMPTZ(2),
						 .on_probation = PG_GETARG_BOOL(3),
						 .draining = PG_GETARG_BOOL(4),
						 .unhealthy = !PG_GETARG_BOOL(5)};

	PG_RETURN_TEXT_P(cstring_to_text(health_name(health_of(facts))));
}

SQL_FUNCTION(node_last_seen, v1)
{
	call_use_shared_memory();
	return support_return_time(fcinfo,
							   roster_last_seen(text_to_cstring(PG_GETARG_TEXT_PP(0)), PG_GETARG_INT32(1)));
}

/* The log of assignments can be read on a server that does not preload the library. */
SQL_FUNCTION(lease_deadline, v1)
{
	double duration = clock_interval_seconds(PG_GETARG_INTERVAL_P(4));
	Lease  lease = {.node_id = text_to_cstring(PG_GETARG_TEXT_PP(0)),
					.node_key = PG_GETARG_INT32(1),
					.deadline = PG_GETARG_TIMESTAMPTZ(2),
					.renewed_at = PG_GETARG_TIMESTAMPTZ(3)};

	if (!memory_is_present() || TIMESTAMP_NOT_FINITE(lease.renewed_at) || duration < 0 ||
		duration > LONGEST_DURATION)
		PG_RETURN_TIMESTAMPTZ(lease.deadline);

	lease.lease_duration = clock_micros(duration);
	call_use_shared_memory();
	PG_RETURN_TIMESTAMPTZ(deadline_of(&lease));
}

SQL_FUNCTION(line_length, v1)
{
	call_use_shared_memory();
	PG_RETURN_INT64(board_line_sums(board_find(PG_GETARG_INT32(0)), GetCurrentTimestamp()).count);
}

SQL_FUNCTION(last_sweep_at, v1)
{
	InstanceStatus status;

	call_use_shared_memory();
	return support_return_time(fcinfo, instance_status(&status) ? status.sweeps.swept_at : 0);
}

static void
support_return_seat(FunctionCallInfo fcinfo, const SeatPresence *seat)
{
	const Presence *presence = &seat->presence;
	bool			nulls[11] = {[6] = presence->missed == 0, [7] = presence->missed == 0};
	Datum			values[] = {CStringGetTextDatum(seat->queue),
								Int32GetDatum(seat->node_key),
								Float8GetDatum(seat->weight),
								TimestampTzGetDatum(clock_micros(presence->first_at)),
								TimestampTzGetDatum(clock_micros(presence->last_at)),
								Float8GetDatum(presence->present),
								TimestampTzGetDatum(clock_micros(presence->first_at + presence->wanting_from)),
								TimestampTzGetDatum(clock_micros(presence->first_at + presence->wanting_until)),
								Float8GetDatum(presence->wanting),
								Float8GetDatum(presence->missed),
								Float8GetDatum(presence->contested)};

	rows_add(fcinfo, values, nulls, lengthof(values));
	pfree(DatumGetPointer(values[0]));
}

static Datum
support_return_presence(FunctionCallInfo fcinfo, int64 first_seat, int64 seats, bool take)
{
	int64 last_seat;

	call_use_shared_memory();
	last_seat = roster_seats_ever_used();
	last_seat = Min(last_seat, first_seat + seats - 1);
	for (int64 id = Max(first_seat, 1); id <= last_seat; id++)
	{
		SeatPresence seat;

		CHECK_FOR_INTERRUPTS();
		if (seat_read_presence((LineId) id, take, &seat))
			support_return_seat(fcinfo, &seat);
	}
	return rows_done(fcinfo);
}

SQL_FUNCTION(unsaved_presence, v1)
{
	return support_return_presence(fcinfo, 1, PG_INT32_MAX, false);
}

SQL_FUNCTION(take_presence, v1)
{
	return support_return_presence(fcinfo, PG_GETARG_INT32(0), PG_GETARG_INT32(1), true);
}
