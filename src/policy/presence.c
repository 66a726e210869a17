/*
 * presence.c
 *     Which nodes are at a queue, and how long they are left wanting.
 *
 * Time is credited in arrears: each call from a node accounts for the gap since
 * its previous one, so a node that vanishes earns nothing after its last word.
 */
#include "policy/presence.h"

#include <math.h>

static double
presence_window(const Policy *policy)
{
	return policy->offline_after / 2;
}

static void
presence_count(const Policy *policy, PresenceQueue *queue, double last_heard, double now)
{
	double age = now - queue->window_start;

	if (age >= presence_window(policy))
	{
		queue->heard_before = age < 2 * presence_window(policy) ? queue->heard : 0;
		queue->heard = 0;
		queue->window_start = now;
	}
	if (last_heard < queue->window_start)
		queue->heard++;
}

/* A node takes over its own entry, or else the stalest. */
static void
presence_remember(PresenceQueue *queue, int32_t node_key, double now)
{
	int chosen = 0;

	for (int i = 0; i < PRESENCE_RECENT && queue->recent[chosen] != node_key; i++)
	{
		if (queue->recent[i] == node_key || queue->recent_at[i] < queue->recent_at[chosen])
			chosen = i;
	}
	queue->recent[chosen] = node_key;
	queue->recent_at[chosen] = now;
}

static void
presence_set_unmet(PresenceQueue *queue, Presence *presence, int32_t jobs)
{
	queue->unmet += (jobs > 0) - (presence->unmet > 0);
	presence->unmet = jobs;
}

/* Each job that went to another node meets one unmet request at most. */
static void
presence_miss(PresenceQueue *queue, Presence *presence, uint32_t went_to_others, double seconds, double now)
{
	int32_t missed = went_to_others < (uint32_t) presence->unmet ? (int32_t) went_to_others : presence->unmet;

	if (missed == 0)
		return;
	if (presence->missed == 0)
		presence->wanting_from = (float) (now - seconds - presence->first_at);
	presence->wanting_until = (float) (now - presence->first_at);
	presence->wanting += (float) seconds;
	presence->missed += (float) missed;
	presence_set_unmet(queue, presence, presence->unmet - missed);
}

/*
 * Records any call from a node.  Of the silence before it, a refused node is
 * credited with its lapse_after at most, and a busy one with offline_after.
 */
void
presence_hear(const Policy *policy, PresenceQueue *queue, Presence *presence, int32_t node_key,
			  double lapse_after, double now)
{
	double seconds = 0;

	now = fmax(now, fmax(presence->last_at, queue->window_start));
	if (presence->last_at > 0)
		seconds = fmin(now - presence->last_at, presence->unmet > 0 ? lapse_after : policy->offline_after);

	presence_count(policy, queue, presence->last_at, now);
	presence_remember(queue, node_key, now);

	if (presence->first_at == 0)
		presence->first_at = now - seconds;
	presence->present += (float) seconds;
	presence_miss(queue, presence, queue->granted - presence->granted_seen, seconds, now);
	presence->granted_seen = queue->granted;
	presence->last_at = now;
}

/* The node asks for this many jobs; 0 when it stops asking. */
void
presence_want(PresenceQueue *queue, Presence *presence, int32_t jobs)
{
	presence_set_unmet(queue, presence, jobs);
	presence->granted_seen = queue->granted;
}

/* A node has been refused, and may be expected to want work until then. */
void
presence_refuse(PresenceQueue *queue, double until)
{
	queue->refused_until = fmax(queue->refused_until, until);
}

/*
 * Requests that are still under way look unmet, and so do those of nodes that
 * have vanished.  Neither makes a job contested unless a refusal is recent.
 */
void
presence_grant(PresenceQueue *queue, Presence *presence, double now)
{
	if (queue->unmet > (presence->unmet > 0) && now < queue->refused_until)
		presence->contested++;
	queue->granted++;
	presence->granted_seen++;
	if (presence->unmet > 0)
		presence_set_unmet(queue, presence, presence->unmet - 1);
}

/* Counts from zero again, once the figures have been saved. */
void
presence_restart(Presence *presence)
{
	presence->first_at = 0;
	presence->present = presence->wanting = presence->missed = presence->contested = 0;
	presence->wanting_from = presence->wanting_until = 0;
}

/* A lower bound on the nodes heard in about the last offline_after. */
int32_t
presence_online(const Policy *policy, const PresenceQueue *queue, double now)
{
	double age = now - queue->window_start;

	if (age >= 2 * presence_window(policy))
		return 0;
	if (age >= presence_window(policy) || queue->heard > queue->heard_before)
		return queue->heard;
	return queue->heard_before;
}

static bool
presence_listed(int32_t node_key, const int32_t *keys, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (keys[i] == node_key)
			return true;
	}
	return false;
}

/* Is one of the last few nodes, heard since then, not among these? */
bool
presence_of_others(const PresenceQueue *queue, const int32_t *keys, int count, double since)
{
	for (int i = 0; i < PRESENCE_RECENT; i++)
	{
		if (queue->recent[i] != 0 && queue->recent_at[i] >= since &&
			!presence_listed(queue->recent[i], keys, count))
			return true;
	}
	return false;
}
