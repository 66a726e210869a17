/*
 * turn.c
 *     The turn rule: who is in a queue's line, and who may have its next job.
 *
 * standing.c says where a node belongs and lapse.c for how long; this file
 * applies both to the line.  docs/fairness.md describes the rule.
 */
#include "policy/turn.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

#include "policy/lapse.h"
#include "policy/standing.h"

/* The mean cost follows about this many of the latest jobs. */
#define MEAN_COST_JOBS 64

/* Finishing a job of this many turns' cost starts a cooldown. */
#define HEAVY_JOB_TURNS 3

/* A request this many seconds in the past means that the clock was set back. */
#define CLOCK_STEP 10.0

/* Keeps a whole number of turns from being rounded down to one fewer. */
#define TURN_ROUNDING 1e-6

/* What is left at `now` of an amount as of another time.  It never grows. */
double
turn_decay(const Policy *policy, double amount, double as_of, double now)
{
	return now > as_of ? amount * exp2((as_of - now) / policy->half_life) : amount;
}

/* Add a granted job to a node's row, and start its cooldown. */
void
turn_work_add(const Policy *policy, TurnWork *work, double cost, double now)
{
	double left = turn_decay(policy, 1, work->assigned_at, now);

	work->jobs = work->jobs * left + 1;
	work->load = work->load * left + cost;
	work->assigned_at = now;
	work->last_cost = cost;
	work->cool_cost = cost;
	work->cool_until = now + policy->cooldown;
}

/* Note in a node's row that a job has ended: a heavy one starts a cooldown. */
void
turn_work_finish(const Policy *policy, TurnWork *work, double cost, double mean_cost, double now)
{
	if (cost < HEAVY_JOB_TURNS * mean_cost)
		return;
	work->cool_cost = cost;
	work->cool_until = now + policy->cooldown;
}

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

/* A place of an earlier generation still looks linked, but nothing leads to it. */
static bool
in_line(const TurnContext *context)
{
	return context->id != LINE_NONE && member_of(context)->generation == context->queue->generation &&
		   line_is_linked(&context->places[context->id]);
}

static bool
has_line(const TurnContext *context)
{
	return context->policy->strategy != STRATEGY_FIRST_COME;
}

static void
advance(const TurnContext *context)
{
	double factor = standing_advance(context->queue, context->policy, context->now);

	if (factor != 1)
		line_scale(&context->queue->line, context->places, factor);
}

/* Left alone, timers that lie in the future would hold jobs until the clock caught up. */
static void
notice_clock_step(const TurnContext *context)
{
	if (context->now < context->queue->clock - CLOCK_STEP)
		standing_forget_all(context->queue, context->policy, context->now);
}

static void
retime(const TurnContext *context)
{
	if (in_line(context))
	{
		LineTimes times = lapse_rough_times(member_of(context));

		line_set_times(context->places, context->id, &times);
	}
}

/* Leave the line, if in it.  The member may then be zeroed, together with its place. */
void
turn_step_out(const TurnContext *context)
{
	if (in_line(context))
		line_remove(&context->queue->line, context->places, context->id);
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
	if (lapse_time(member_of(context)) <= context->now)
		turn_step_out(context);
	lapse_hear(member_of(context), context->policy, context->now);
	retime(context);
}

static StandingPeers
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

/* Put the node in the line, or bring its place up to date.  Returns the scale of its key. */
static StandingScale
take_place(const TurnContext *context, const TurnAsker *asker)
{
	StandingScale scale = standing_scale(context->queue, context->policy, context->now);
	StandingPeers peers = peers_of(context);
	LineEntry	  entry;

	entry.key = standing_take(member_of(context), &scale, asker, &peers);
	entry.times = lapse_rough_times(member_of(context));
	entry.weight = (float) asker->weight;
	entry.slots = (uint16_t) (asker->free_slots < LINE_MAX_SLOTS ? asker->free_slots : LINE_MAX_SLOTS);

	if (peers.in_line)
		line_update(&context->queue->line, context->places, context->id, &entry);
	else
		line_insert(&context->queue->line, context->places, context->id, &entry);
	return scale;
}

static LineTimes
timers_of(const TurnQueue *queue, const LinePlace *places)
{
	return (LineTimes){{[LINE_DUE] = line_earliest_time(&queue->line, places, LINE_DUE),
						[LINE_HEARD] = line_earliest_time(&queue->line, places, LINE_HEARD)}};
}

/* Those ahead are owed the turns that would bring them up to `key`, as far as they have slots. */
static Turn
turn_behind(const LinePlace *places, const LineSums *ahead, double key, const TurnMember *member,
			const StandingScale *scale)
{
	double turns = (key * ahead->weight - ahead->moment) / scale->turn + TURN_ROUNDING;
	Turn   turn = {key / scale->today,
				   ahead->count,
				   ahead->slots,
				   member->cool_until != 0,
				   false,
				   scale->queue->withheld,
				   timers_of(scale->queue, places)};

	if (turns < (double) (ahead->slots - ahead->count))
		turn.owed = ahead->count + (turns > 0 ? (int64_t) turns : 0);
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
	member_of(context)->served = false;
	if (has_line(context))
		take_place(context, asker);
}

/* Put the node in the line, or bring its place up to date, and say where it stands. */
Turn
turn_join(const TurnContext *context, const TurnAsker *asker)
{
	StandingScale scale;
	LineSums	  ahead;

	advance(context);
	member_of(context)->served = false;
	if (!has_line(context))
		return turn_first_come(context, asker);

	scale = take_place(context, asker);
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
	TurnQueue	  queue = *context->queue;
	TurnMember	  member = context->id == LINE_NONE ? (TurnMember){0} : *member_of(context);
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
	peers.in_line = peers.in_line && context->now < lapse_time(&member);
	key = standing_take(&member, &scale, asker, &peers);
	ahead = would_be_ahead(&trial, key, factor, peers.in_line);
	return turn_behind(context->places, &ahead, key, &member, &scale);
}

/* Since when a ready job has been kept from nodes that asked; INFINITY if it has not. */
static double
held_since(Withheld withheld, double ready_since)
{
	if (withheld.last == 0 || ready_since > withheld.last)
		return INFINITY;
	return ready_since > withheld.first ? ready_since : withheld.first;
}

/* When a place last heard at `heard` lapses because a job has been held since `held`. */
static double
hold_lapses(const Policy *policy, double held, double heard)
{
	return (held > heard ? held : heard) + policy->max_hold / 2;
}

/* When a place next lapses or moves up, or the hold ends. */
static double
next_change(const Policy *policy, const LineTimes *timers, double held, double now)
{
	double next = fmin(timers->at[LINE_DUE], hold_lapses(policy, held, timers->at[LINE_HEARD]));

	if (held + policy->max_hold > now)
		next = fmin(next, held + policy->max_hold);
	return fmax(next, now);
}

/* The jobs that must be left for those ahead. */
int64_t
turn_owed(const Policy *policy, const Turn *turn, double ready_since, double now)
{
	(void) policy, (void) ready_since, (void) now;
	return turn->owed;
}

/*
 * May the node have the first of `ready` jobs?  It may if that leaves enough
 * for those ahead, or if the job has been held for max_hold.  The server,
 * explain_lease and the simulation all decide here, and nowhere else.
 */
TurnDecision
turn_decide(const Policy *policy, const Turn *turn, int64_t ready, double ready_since, double now)
{
	double		 held = held_since(turn->withheld, ready_since);
	TurnDecision decision = {TURN_OWED_TO_OTHERS, turn_owed(policy, turn, ready_since, now), now};

	if (policy->strategy == STRATEGY_FIRST_COME)
		decision.verdict = TURN_FIRST_COME;
	else if (!turn->tidied && hold_lapses(policy, held, turn->timers.at[LINE_HEARD]) <= now)
		decision.verdict = TURN_OUT_OF_DATE;
	else if (turn->ahead == 0)
		decision.verdict = TURN_FIRST_IN_LINE;
	else if (ready > decision.owed)
		decision.verdict = TURN_ENOUGH_FOR_ALL;
	else if (policy->max_hold == 0 || held + policy->max_hold <= now)
		decision.verdict = TURN_HELD_TOO_LONG;
	else
		decision.retry_at = next_change(policy, &turn->timers, fmin(held, now), now);
	return decision;
}

/* Record that the job which became ready at ready_since was kept from a node that asked. */
void
turn_withhold(const TurnContext *context, double ready_since)
{
	TurnQueue *queue = context->queue;

	if (held_since(queue->withheld, ready_since) == INFINITY)
		queue->withheld.first = context->now;
	if (queue->withheld.last < context->now)
		queue->withheld.last = context->now;
}

static void
raise_level(const TurnContext *context, const TurnAsker *asker)
{
	TurnQueue  *queue = context->queue;
	TurnMember *member = member_of(context);

	/* Other calls may have come since the node joined, and taken its place away. */
	if (!in_line(context) || member->guessed)
		take_place(context, asker);
	standing_catch_up(member, queue);
	if (queue->level < member->standing)
		queue->level = member->standing;
}

/*
 * Record a grant: the node leaves the line, and the level and the mean cost
 * move.  `asker` is the node before turn_work_add() has added this job.
 */
void
turn_grant(const TurnContext *context, const TurnAsker *asker, double cost)
{
	TurnQueue *queue = context->queue;

	advance(context);
	if (queue->mean_cost == 0)
		queue->mean_cost = cost;
	if (has_line(context))
		raise_level(context, asker);
	turn_step_out(context);
	queue->mean_cost += (cost - queue->mean_cost) / MEAN_COST_JOBS;
	member_of(context)->served = true;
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
	return hold_lapses(context->policy, held_since(context->queue->withheld, ready_since), earliest);
}

/* Deal with a place whose timer has fired, so that both its timers are gone or lie ahead. */
static void
attend(const TurnContext *context, double ready_since, LineId id)
{
	TurnMember		*member = &context->members[id];
	const LinePlace *place = &context->places[id];
	LineEntry		 entry = {place->key, lapse_exact_times(member), place->weight, place->slots};

	if (lapse_time(member) <= context->now ||
		hold_lapses(context->policy, held_since(context->queue->withheld, ready_since),
					entry.times.at[LINE_HEARD]) <= context->now)
	{
		line_remove(&context->queue->line, context->places, id);
		return;
	}
	if (lapse_moves_up(member) <= context->now)
	{
		standing_catch_up(member, context->queue);
		member->cool_until = 0;
		entry.key = member->standing;
		entry.times = lapse_exact_times(member);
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
	advance(context);
	for (LineTimer timer = LINE_DUE; timer < LINE_TIMERS; timer++)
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

/*
 * A time before which no refusal turns into a grant unless a request or a job
 * arrives; INFINITY if none will, as when no job is ready.  It is later than
 * now once turn_tidy() has returned false, and is now while that has work left.
 */
double
turn_next_change(const TurnContext *context, double ready_since)
{
	LineTimes timers = timers_of(context->queue, context->places);

	if (ready_since == INFINITY)
		return INFINITY;
	return next_change(context->policy, &timers, held_since(context->queue->withheld, ready_since),
					   context->now);
}
