/*
 * split.c
 *     The project rule: how a queue's projects split the time that nodes spend.
 */
#include "policy/split.h"

#include <math.h>

/* A usual job time follows about this many of the latest jobs. */
#define JOB_TIME_JOBS 64

/* A project that is passed over keeps a lead of about this many of its jobs. */
#define LEAD_JOBS 8

/* How many of those one grant moves up, at most. */
#define LIFTS_PER_GRANT 4

static SplitMember *
member_of(const SplitContext *context)
{
	return &context->members[context->id];
}

static double
usual_time(const SplitContext *context)
{
	double own = member_of(context)->job_time;

	return own > 0 ? own : fmax(context->queue->job_time, SPLIT_SHORTEST_JOB);
}

/* What one more running job adds to the standing. */
static double
one_job(const SplitContext *context)
{
	double share = member_of(context)->share;

	return usual_time(context) / (share > 0 ? share : 1);
}

static double
standing_of(const SplitContext *context)
{
	return member_of(context)->charged + member_of(context)->running * one_job(context);
}

static bool
is_offering(const SplitContext *context)
{
	return line_is_linked(&context->places[context->id]) && !member_of(context)->aside;
}

static void
lift_to(const SplitContext *context, double standing)
{
	member_of(context)->charged += fmax(standing - standing_of(context), 0);
}

static void
move_to_standing(const SplitContext *context, float ready_jobs)
{
	LineEntry entry = {.key = standing_of(context), .weight = ready_jobs};

	if (is_offering(context))
		line_update(&context->queue->offering, context->places, context->id, &entry);
	else
		line_insert(&context->queue->offering, context->places, context->id, &entry);
}

static void
keep_in_order(const SplitContext *context)
{
	if (is_offering(context))
		move_to_standing(context, context->places[context->id].weight);
}

/* The project has about this many ready jobs.  One that had none starts no lower than the level. */
void
split_offer(const SplitContext *context, double ready_jobs)
{
	if (member_of(context)->aside)
		return;
	if (!is_offering(context))
		lift_to(context, context->queue->level);
	move_to_standing(context, (float) ready_jobs);
}

/* It has no ready job.  Afterwards its place is in no line. */
void
split_withdraw(const SplitContext *context)
{
	SplitMember *member = member_of(context);

	if (line_is_linked(&context->places[context->id]))
		line_remove(member->aside ? &context->queue->aside : &context->queue->offering, context->places,
					context->id);
	member->aside = false;
}

/* Nobody may have its jobs for now, so that nobody need ask.  Withdrawing it ends that. */
void
split_set_aside(const SplitContext *context, double until)
{
	split_withdraw(context);
	line_insert(&context->queue->aside, context->places, context->id, &(LineEntry){.key = until});
	member_of(context)->aside = true;
}

/*
 * A project whose jobs few nodes may have is passed over by the rest, and would
 * bank a lead with which to starve the others later.
 */
static void
limit_leads(const SplitContext *context)
{
	SplitContext lowest = *context;
	double		 level = context->queue->level;

	for (int i = 0; i < LIFTS_PER_GRANT && (lowest.id = split_first(context)) != LINE_NONE; i++)
	{
		double lead = LEAD_JOBS * one_job(&lowest);

		if (context->places[lowest.id].key >= level - 2 * lead)
			break;
		lift_to(&lowest, level - lead);
		keep_in_order(&lowest);
	}
}

void
split_grant(const SplitContext *context, double share)
{
	SplitMember *member = member_of(context);
	double		 standing = standing_of(context);

	/* A new share holds from now on, and moves nobody. */
	if (member->share != share)
	{
		member->share = share;
		member->charged += standing - standing_of(context);
	}
	context->queue->level = standing;
	member->running++;
	keep_in_order(context);
	limit_leads(context);
}

/* They run like other leases.  But no project with a ready job was passed over for them, so the level stays. */
void
split_add_backups(const SplitContext *context, int32_t leases)
{
	if (member_of(context)->share == 0)
		return;
	member_of(context)->running += leases;
	keep_in_order(context);
}

void
split_add_use(SplitUse *use, SplitEnd end, double seconds)
{
	use->leases[end]++;
	use->seconds[end] += end == SPLIT_DONE ? fmax(seconds, SPLIT_SHORTEST_JOB) : seconds;
}

static void
follow(double *job_time, double seconds, int32_t jobs)
{
	*job_time += (seconds / jobs - *job_time) * (*job_time > 0 ? 1 - pow(1 - 1.0 / JOB_TIME_JOBS, jobs) : 1);
}

/* Leases from before the rule knew of the project tell it how long jobs take, and cost nothing. */
void
split_finish(const SplitContext *context, const SplitUse *use)
{
	SplitMember *member = member_of(context);
	double		 seconds = use->seconds[SPLIT_DONE] + use->seconds[SPLIT_STOPPED] +
					 fmin(use->seconds[SPLIT_LOST], use->leases[SPLIT_LOST] * usual_time(context));
	int32_t ended = 0;
	int32_t known;

	for (SplitEnd end = SPLIT_DONE; end < SPLIT_ENDS; end++)
		ended += use->leases[end];
	known = ended < member->running ? ended : member->running;
	if (known > 0)
		member->charged += seconds * known / ended / member->share;
	member->running -= known;

	if (use->leases[SPLIT_DONE] > 0)
	{
		follow(&member->job_time, use->seconds[SPLIT_DONE], use->leases[SPLIT_DONE]);
		follow(&context->queue->job_time, use->seconds[SPLIT_DONE], use->leases[SPLIT_DONE]);
	}
	keep_in_order(context);
}

/* The ready jobs of the other projects that are offering. */
double
split_ready_elsewhere(const SplitContext *context)
{
	return line_weight(&context->queue->offering, context->places) -
		   (is_offering(context) ? context->places[context->id].weight : 0);
}

/* line_next() gives the rest. */
LineId
split_first(const SplitContext *context)
{
	return line_first(&context->queue->offering, context->places);
}

/* A project whose time aside is over, or lies further ahead than any can, since the clock has gone back. */
LineId
split_first_to_bring_back(const SplitContext *context, double now, double longest)
{
	LineId id = line_first(&context->queue->aside, context->places);

	return id != LINE_NONE && (context->places[id].key <= now || context->places[id].key > now + 2 * longest)
			   ? id
			   : LINE_NONE;
}
