/*
 * deadline.c
 *     When a lease may be reclaimed, which its row does not always say.
 *
 * It is the latest of these times:
 *
 * - The deadline in the row.
 * - The node's last renewal in shared memory, plus the lease's duration.
 * - If the row is older than shared memory, the start of that plus the duration.  No
 *   renewal that was lost can have promised more.
 * - If the row is older than the last outage, the end of that plus outage_grace.  A grace
 *   that a node has been told of holds even if the setting is lowered.
 *
 * A pause loses no renewal, so it adds no more than the time that the server has stood
 * still.  With a whole duration for each, frequent pauses would keep a long lease for ever.
 *
 * A renewal is for all of a node's leases.  One that must be left out, because it has
 * reached its max_runtime or was not named, is written with less than its duration
 * between renewed_at and deadline.  So no setting is needed to work out what was
 * promised, and no change to one can take a promise back.
 */
#include "postgres.h"

#include "engine/deadline.h"
#include "settings.h"
#include "shared/instance.h"
#include "shared/roster.h"

DeadlineFacts
deadline_facts(const char *node_id, int32 node_key)
{
	return (DeadlineFacts){instance_outages(), roster_read_renewal(node_id, node_key).renewed_at};
}

/* For a lease whose row the caller has just locked.  No heartbeat can now promise more than these facts allow. */
DeadlineFacts
deadline_fix(const Lease *lease)
{
	TimestampTz renewed_at = roster_mark_renewal(lease->node_id, lease->node_key).renewed_at;

	instance_note_alive();
	return (DeadlineFacts){instance_outages(), renewed_at};
}

bool
deadline_follows_renewals(const Lease *lease)
{
	return lease->deadline >= lease->renewed_at + lease->lease_duration;
}

static TimestampTz
deadline_by_renewal(const Lease *lease, DeadlineFacts facts)
{
	if (facts.renewed_at == 0 || !deadline_follows_renewals(lease))
		return DT_NOBEGIN;
	return facts.renewed_at + lease->lease_duration;
}

static TimestampTz
deadline_of_grace(DeadlineFacts facts)
{
	TimestampTz promised = instance_promised_grace();

	return Max(promised, facts.outages.resumed_at + clock_from_ms(settings.outage_grace));
}

/* For a lease that is older than the last outage, and would otherwise last until then. */
static TimestampTz
deadline_after_outage(const Lease *lease, DeadlineFacts facts, TimestampTz deadline)
{
	Outages		outages = facts.outages;
	TimestampTz afresh = outages.resumed_at + lease->lease_duration;
	TimestampTz by_grace = deadline_of_grace(facts);

	if (lease->renewed_at < outages.lost_at)
		deadline = Max(deadline, outages.lost_at + lease->lease_duration);
	if (deadline < afresh)
		deadline = Min(afresh, deadline + outages.paused_for);
	return Max(deadline, by_grace);
}

TimestampTz
deadline_given(const Lease *lease, DeadlineFacts facts)
{
	TimestampTz by_renewal = deadline_by_renewal(lease, facts);
	TimestampTz deadline = Max(lease->deadline, by_renewal);
	TimestampTz now;

	if (facts.outages.resumed_at != 0)
		return lease->renewed_at < facts.outages.resumed_at ? deadline_after_outage(lease, facts, deadline)
															: deadline;

	/* On a standby, or before a restored database is used, any lease may have been renewed just now. */
	now = GetCurrentTimestamp();
	return deadline > now ? deadline : now + lease->lease_duration;
}

/* As deadline_given(), for a deadline that the lease's node is about to be told. */
TimestampTz
deadline_promise(const Lease *lease, DeadlineFacts facts)
{
	if (facts.outages.resumed_at != 0 && lease->renewed_at < facts.outages.resumed_at)
		instance_promise_grace(deadline_of_grace(facts));
	return deadline_given(lease, facts);
}

TimestampTz
deadline_of(const Lease *lease)
{
	return deadline_given(lease, deadline_facts(lease->node_id, lease->node_key));
}

/* One that runs out no later than the lease, whether renewals are made or withdrawn. */
RenewalTimer
deadline_timer(const Lease *lease, DeadlineFacts facts)
{
	TimestampTz deadline = deadline_given(lease, facts);

	if (deadline == deadline_by_renewal(lease, facts))
		return (RenewalTimer){CLOCK_NEVER, lease->lease_duration};
	return (RenewalTimer){deadline, CLOCK_NEVER};
}

/* The caller holds the node's lock.  Returns false, and changes nothing, if another transaction has the lease. */
bool
deadline_write(Lease *lease, TimestampTz deadline, TimestampTz now)
{
	Lease written = *lease;

	written.deadline = deadline;
	written.renewed_at = now;
	if (!lease_update(&written))
		return false;
	*lease = written;
	return true;
}
