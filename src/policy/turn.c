/*
 * turn.c
 *     The turn rule: who is in a queue's line, and where each node stands.
 *
 * standing.c says where a node belongs, lapse.c for how long and pace.c how much
 * it can take; this file applies them to the line.  docs/fairness.md describes
 * the rule.
 */
#include "policy/turn.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

#include "policy/hold.h"
#include "policy/lapse.h"
#include "policy/pace.h"
#include "policy/standing.h"

/* The mean cost follows about this many of the latest jobs. */
#define MEAN_COST_JOBS 64

/* A request this many seconds in the past means that the clock was set back. */
#define CLOCK_STEP 10.0

/* Keeps a whole number of turns from being rounded down to one fewer. */
#define TURN_ROUNDING 1e-6

/* More jobs than any queue has, and safe to add to. */
#define MAX_TURNS 1e15

/* The nodes in the line, with any whose lapse turn_tidy() has yet to apply. */
int64_t
turn_line_length(const TurnQueue *queue)
{
	return queue->line.length;
}

static TurnMember *
member_of(const TurnContext *context)
{
	return &context->members[context->id];
}

static TurnAccount *
account_of(const TurnContext *context, TurnAccountId id)
{
	return id == TURN_NO_ACCOUNT ? NULL : &context->accounts[id];
}

/* A place from before the queue started afresh still looks linked, but nothing leads to it. */
static inline bool
in_line(const TurnContext *context)
{
	return context->id != LINE_NONE && turn_era_is_live(context->queue, member_of(context)->era) &&
		   line_is_linked(&context->places[context->id]);
}

static bool
has_line(const TurnContext *context)
{
	return context->policy->strategy != STRATEGY_FIRST_COME;
}

static StandingScale
scale_of(const TurnContext *context)
{
	return standing_scale(context->queue, context->policy, context->now);
}

static inline void
advance(const TurnContext *context)
{
	if (!standing_is_current(context->queue, context->policy, context->now))
	{
		double factor = standing_advance(context->queue, context->policy, context->now);

		if (factor != 1)
			line_scale(&context->queue->line, context->places, factor);
	}
}

/* Left alone, timers that lie in the future would hold jobs until the clock caught up. */
static inline void
notice_clock_step(const TurnContext *context)
{
	if (context->now < context->queue->clock - CLOCK_STEP)
		standing_forget_all(context->queue, context->policy, context->now);
}

static inline void
retime(const TurnContext *context)
{
	if (in_line(context))
	{
		LineTimes times = lapse_rough_times(member_of(context), context->policy);

		line_set_times(context->places, context->id, &times);
	}
}

/* Leave the line, if in it.  The member may then be zeroed, together with its place. */
void
turn_step_out(const TurnContext *context)
{
	TurnMember *member = member_of(context);

	if (in_line(context))
		line_remove(&context->queue->line, context->places, context->id);
	if (member->counted && turn_era_is_live(context->queue, member->era))
		account_leave(&context->accounts[member->account], member);
	member->counted = false;
}

/*
 * Record a request, once however many jobs or waits it takes.  A place that
 * was overdue lapses first.  If the clock has gone back by more than
 * CLOCK_STEP, the line starts afresh.
 */
void
turn_hear(const TurnContext *context)
{
	notice_clock_step(context);
	advance(context);
	if (lapse_time(member_of(context), context->policy) <= context->now)
		turn_step_out(context);
	lapse_hear(member_of(context), context->policy, context->now);
	retime(context);
}

static inline StandingPeers
peers_of(const TurnContext *context)
{
	const Line	 *line = &context->queue->line;
	StandingPeers peers = {in_line(context), line->length, line_weight(line, context->places)};

	if (peers.in_line)
	{
		peers.count--;
		peers.weight -= context->places[context->id].weight;
	}
	return peers;
}

/* Put the node in the line, or bring its place up to date. */
static Claim
take_place(const TurnContext *context, const TurnAsker *asker, const StandingScale *scale)
{
	TurnMember	 *member = member_of(context);
	StandingPeers peers;
	StandingPlace place;
	LineEntry	  entry;
	bool		  keeps_times;

	if (member->account != asker->account)
		turn_step_out(context);
	peers = peers_of(context);
	place = standing_take(member, account_of(context, asker->account), scale, asker, &peers);

	/* turn_hear() has set the timers of a node that polls and was not busy. */
	keeps_times = peers.in_line && member->waits == 0 && context->places[context->id].slots > 0;
	entry.key = place.key;
	entry.times =
		keeps_times ? context->places[context->id].times : lapse_rough_times(member, context->policy);
	entry.weight = (float) place.claim.share;
	entry.slots = (uint16_t) (asker->free_slots < LINE_MAX_SLOTS ? asker->free_slots : LINE_MAX_SLOTS);
	entry.pace = context->policy->patience > 0 ? pace_of(member, context->policy) : 0;

	if (peers.in_line)
		line_update(&context->queue->line, context->places, context->id, &entry);
	else
		line_insert(&context->queue->line, context->places, context->id, &entry);
	return place.claim;
}

static LineTimes
timers_of(const TurnQueue *queue, const LinePlace *places)
{
	return (LineTimes){{[LINE_DUE] = line_earliest_time(&queue->line, places, LINE_DUE),
						[LINE_HEARD] = line_earliest_time(&queue->line, places, LINE_HEARD)}};
}

/* Those ahead are due one job each, and the turns that would bring them up to `key`. */
static inline Turn
turn_behind(const LinePlace *places, const LineSums *ahead, double key, const TurnMember *member,
			const StandingScale *scale)
{
	double behind = (key * ahead->weight - ahead->moment) / scale->turn + TURN_ROUNDING;
	Turn   turn = {
		  .standing = key / scale->today,
		  .ahead = ahead->count,
		  .in_cooldown = member->cool_until != 0,
		  .turns = ahead->count,
		  .pace = ahead->pace,
		  .withheld = scale->queue->withheld,
		  .timers = timers_of(scale->queue, places),
	  };

	if (behind > 0)
		turn.turns += behind < MAX_TURNS ? (int64_t) behind : (int64_t) MAX_TURNS;
	turn.owed = turn.turns < ahead->slots ? turn.turns : ahead->slots;
	return turn;
}

/* Without a line, a standing decides nothing; it is reported all the same. */
static Turn
turn_first_come(const TurnContext *context, const TurnAsker *asker)
{
	double load = turn_decay(context->policy, asker->work.load, asker->work.assigned_at, context->now);

	return (Turn){.standing = load / asker->weight};
}

/* turn_join() without the answer: expected O(1) for a node whose place stays as it is. */
void
turn_enter(const TurnContext *context, const TurnAsker *asker)
{
	advance(context);
	member_of(context)->busy = false;
	if (has_line(context))
	{
		StandingScale scale = scale_of(context);

		take_place(context, asker, &scale);
	}
}

/* Put the node in the line, or bring its place up to date, and say where it stands. */
Turn
turn_join(const TurnContext *context, const TurnAsker *asker)
{
	StandingScale scale;
	LineSums	  ahead;

	advance(context);
	member_of(context)->busy = false;
	if (!has_line(context))
		return turn_first_come(context, asker);

	scale = scale_of(context);
	take_place(context, asker, &scale);
	ahead = line_ahead_of(context->places, context->id);
	return turn_behind(context->places, &ahead, context->places[context->id].key, member_of(context), &scale);
}

/* Who would be ahead of the node, were the line scaled by `factor` and the node given `key`. */
static LineSums
would_be_ahead(const TurnContext *context, double key, double factor, bool keeps_place)
{
	const LinePlace *own = in_line(context) ? &context->places[context->id] : NULL;
	LineSums		 ahead;

	if (own != NULL && keeps_place && own->key * factor == key)
	{
		ahead = line_ahead_of(context->places, context->id);
		ahead.moment *= factor;
		return ahead;
	}

	ahead = line_up_to(&context->queue->line, context->places, key, factor);
	if (own != NULL && own->key * factor <= key)
	{
		ahead.count--;
		ahead.slots -= own->slots;
		ahead.pace = fmax(ahead.pace - own->pace, 0);
		ahead.weight -= own->weight;
		ahead.moment -= own->weight * own->key * factor;
	}
	return ahead;
}

/*
 * What turn_hear() and then turn_join() would answer, changing nothing, so a
 * shared lock is enough.  An id of 0 stands for a node that has no member yet.
 */
Turn
turn_peek(const TurnContext *context, const TurnAsker *asker)
{
	TurnQueue	queue = *context->queue;
	TurnMember	member = context->id == LINE_NONE ? (TurnMember){0} : *member_of(context);
	TurnAccount account =
		asker->account == TURN_NO_ACCOUNT ? (TurnAccount){0} : context->accounts[asker->account];
	TurnContext	  trial = *context;
	StandingScale scale;
	StandingPeers peers;
	LineSums	  ahead;
	double		  factor;
	double		  key;

	if (!has_line(context))
		return turn_first_come(context, asker);

	trial.queue = &queue;
	notice_clock_step(&trial);
	factor = standing_advance(&queue, context->policy, context->now);
	scale = standing_scale(&queue, context->policy, context->now);
	peers = peers_of(&trial);
	peers.in_line = peers.in_line && context->now < lapse_time(&member, context->policy) &&
					member.account == asker->account;
	key = standing_take(&member, asker->account == TURN_NO_ACCOUNT ? NULL : &account, &scale, asker, &peers)
			  .key;
	ahead = would_be_ahead(&trial, key, factor, peers.in_line);
	return turn_behind(context->places, &ahead, key, &member, &scale);
}

/* Record that the job which became ready at ready_since was kept from a node that asked, and why. */
void
turn_withhold(const TurnContext *context, TurnVerdict verdict, double ready_since)
{
	Withheld *withheld = &context->queue->withheld;

	if (hold_since(withheld, ready_since) == INFINITY)
		withheld->first = context->now;
	if (withheld->last < context->now)
		withheld->last = context->now;
	if (verdict == TURN_HELD_FOR_BUSY)
		withheld->last_for_busy = withheld->last;
}

/*
 * Record a grant: the level and the mean cost move, and the node leaves the
 * line or, with patience, takes a busy node's place.  `asker` is the node
 * before turn_work_add() has added this job.
 */
void
turn_grant(const TurnContext *context, const TurnAsker *asker, double cost)
{
	TurnQueue  *queue = context->queue;
	TurnMember *member = member_of(context);

	advance(context);
	if (queue->mean_cost == 0)
		queue->mean_cost = cost;
	if (has_line(context))
	{
		/* Other calls may have come since the node joined, and moved its account or taken its place away. */
		StandingScale scale = scale_of(context);
		Claim		  claim = take_place(context, asker, &scale);

		standing_charge(queue, member, account_of(context, asker->account), &scale, &claim, cost);
	}
	turn_step_out(context);
	queue->mean_cost += (cost - queue->mean_cost) / MEAN_COST_JOBS;
	member->busy = true;
	pace_note_grant(member, asker->in_flight);

	if (has_line(context) && context->policy->patience > 0)
	{
		StandingScale scale = scale_of(context);
		TurnAsker	  served = *asker;

		turn_work_add(context->policy, &served.work, cost, context->now);
		served.free_slots = 0;
		take_place(context, &served, &scale);
	}
}

/* The node has no free slot.  With patience it keeps any place that it has; without, it leaves. */
void
turn_set_busy(const TurnContext *context)
{
	if (context->policy->patience > 0 && in_line(context))
	{
		const LinePlace *place = &context->places[context->id];
		LineEntry		 entry = {.key = place->key, .weight = place->weight, .pace = place->pace};

		member_of(context)->busy = true;
		entry.times = lapse_rough_times(member_of(context), context->policy);
		line_update(&context->queue->line, context->places, context->id, &entry);
	}
	else
		turn_step_out(context);
}

/* Record that a lease from this queue ended after so long.  It counts from the node's next request. */
void
turn_finish(const TurnContext *context, double seconds)
{
	pace_note_finish(member_of(context), seconds);
}

/* Could the account be zeroed, once no node uses it, without a new name in it gaining by that? */
bool
turn_account_is_clear(const TurnContext *context, TurnAccountId id)
{
	StandingScale scale;

	advance(context);
	scale = scale_of(context);
	return !standing_owes(&context->accounts[id], &scale);
}

/* From now until the matching turn_wait_end(), the node's place cannot lapse. */
void
turn_wait_begin(const TurnContext *context)
{
	member_of(context)->waits++;
	retime(context);
}

/* The node counts as heard now, so its next polling gap leaves the wait out. */
void
turn_wait_end(const TurnContext *context)
{
	lapse_end_wait(member_of(context), context->policy, context->now);
	retime(context);
}

/*
 * A number that orders waiters like the line, lowest first, and those outside
 * it last; under first_come, the time of the request.  A cooldown's end or a
 * new epoch changes it, so compare only numbers that were read together.
 */
double
turn_wait_key(const TurnContext *context)
{
	if (!has_line(context))
		return member_of(context)->asked_at;
	return in_line(context) ? context->places[context->id].key : DBL_MAX;
}

/* When a timer of the line next fires. */
static double
timer_fires(const TurnContext *context, double ready_since, LineTimer timer)
{
	double earliest = line_earliest_time(&context->queue->line, context->places, timer);

	if (timer == LINE_DUE)
		return earliest;
	return hold_lapses(context->policy, hold_since(&context->queue->withheld, ready_since), earliest);
}

/* Deal with a place whose timer has fired, so that both its timers are gone or lie ahead. */
static void
attend(const TurnContext *context, double ready_since, LineId id)
{
	TurnMember		*member = &context->members[id];
	const LinePlace *place = &context->places[id];
	LineEntry entry = {place->key, lapse_exact_times(member, context->policy), place->weight, place->slots,
					   place->pace};

	if (lapse_time(member, context->policy) <= context->now ||
		hold_lapses(context->policy, hold_since(&context->queue->withheld, ready_since),
					entry.times.at[LINE_HEARD]) <= context->now)
	{
		TurnContext lapsed = *context;

		lapsed.id = id;
		turn_step_out(&lapsed);
		return;
	}
	if (lapse_moves_up(member) <= context->now)
	{
		standing_catch_up(member, context->queue);
		member->cool_until = 0;
		entry.key = member->standing;
		entry.times = lapse_exact_times(member, context->policy);
	}
	line_update(&context->queue->line, context->places, id, &entry);
}

/*
 * Apply the lapses that are due, and the ends of waiting nodes' cooldowns, to
 * `budget` places at most.  While the first ready job has been held for half of
 * max_hold, places silent for that long lapse too.  Returns true if more remain.
 */
bool
turn_tidy(const TurnContext *context, double ready_since, int budget)
{
	/* The second timer fires only while a job is held. */
	LineTimer last = ready_since == INFINITY ? LINE_DUE : LINE_HEARD;

	advance(context);
	for (LineTimer timer = LINE_DUE; timer <= last; timer++)
	{
		while (timer_fires(context, ready_since, timer) <= context->now)
		{
			if (budget-- <= 0)
				return true;
			attend(context, ready_since, line_earliest_place(&context->queue->line, context->places, timer));
		}
	}
	return false;
}
