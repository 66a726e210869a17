/*
 * jury.c
 *     Whether a project's failures in a queue are its own fault.
 *
 * Each account has one voice, however many nodes and failures it has.  Accounts that
 * are still at work on their first job count as not failing, since a failure is
 * often much quicker than a success.
 *
 * A project is failing from the failure that convinces the jury until successes
 * return.  Nodes are excused only while the jury stays convinced.
 */
#include "policy/jury.h"

#include <math.h>
#include <stddef.h>

/* No word counts for longer, and that of an account at work on its first job counts this long. */
#define LONGEST_MEMORY 3600.0

/* The same word again within this time is not worth recording. */
#define REFRESH_AFTER 1.0

/* So many successes in a row clear a project, whichever accounts they come from. */
#define CLEARING_RUN 10

/* A trial that is not back may have been rolled back or hoarded.  It keeps its place at least this long. */
#define SHORTEST_TRIAL 5.0

#define FEWEST_TRIALS	2
#define NODES_PER_TRIAL 16

typedef struct Count
{
	int		 tried;
	int		 succeeded;
	int		 failed;
	JuryView own;
} Count;

/* What "lately" means.  An account that is busy with a long job is still about. */
static double
jury_memory(const Policy *policy, const Jury *jury)
{
	return fmax(policy->offline_after, fmin(2 * jury->job_time, LONGEST_MEMORY));
}

/* A project whose bad jobs have run out needs no success to clear it. */
static JuryState
jury_state(const Policy *policy, const Jury *jury, double now)
{
	return jury->state == JURY_FAILING && now - jury->failed_at >= jury_memory(policy, jury) ? JURY_CLEARED
																							 : jury->state;
}

static JuryView
jury_view(const Juror *juror, double memory, double now)
{
	return fabs(now - juror->heard_at) < (juror->view == VIEW_TRYING ? LONGEST_MEMORY : memory) ? juror->view
																								: VIEW_NONE;
}

/* The account's seat, or -1.  It is mostly at or soon after the one that its hash names. */
static int
jury_seat_of(const Jury *jury, uint32_t account)
{
	for (uint32_t i = 0; i < JURY_SEATS; i++)
	{
		int seat = (account + i) % JURY_SEATS;

		if (jury->jurors[seat].account == account)
			return seat;
	}
	return -1;
}

/*
 * The account's own seat, a free one, or one that it wins; NULL if there is none.
 *
 * The lowest hashes win, so the jury is a fair sample however testimony is bunched in
 * time.  Were it the latest to be heard, one pass of the sweeper over a few vanished
 * nodes would fill it.  Only while the project is rationed does the longest silent make
 * way, for an account that has ended a job: those few trials are all the news there is.
 */
static Juror *
jury_seat(Jury *jury, const Testimony *testimony, double memory)
{
	int	   own = jury_seat_of(jury, testimony->account);
	bool   rationed = jury->state == JURY_FAILING && jury->convinced;
	Juror *weakest = NULL;

	if (own >= 0)
		return &jury->jurors[own];
	if (testimony->kind == TESTIMONY_NOTHING)
		return NULL;
	jury->full_at = 0;
	for (uint32_t i = 0; i < JURY_SEATS; i++)
	{
		Juror *juror = &jury->jurors[(testimony->account + i) % JURY_SEATS];

		if (jury_view(juror, memory, testimony->now) == VIEW_NONE)
			return juror;
		if (weakest == NULL ||
			(rationed ? juror->heard_at < weakest->heard_at : juror->account > weakest->account))
			weakest = juror;
	}
	if (rationed)
		return testimony->kind != TESTIMONY_TOOK ? weakest : NULL;
	if (testimony->account < weakest->account)
		return weakest;
	jury->highest = weakest->account;
	jury->full_at = testimony->now;
	return NULL;
}

static JuryView
jury_view_after(JuryView view, TestimonyKind kind)
{
	if (kind == TESTIMONY_SUCCEEDED)
		return VIEW_SUCCEEDED;
	if (kind == TESTIMONY_FAILED)
		return view == VIEW_SUCCEEDED ? VIEW_WAVERING : VIEW_FAILED;
	if (kind == TESTIMONY_TOOK)
		return view == VIEW_NONE ? VIEW_TRYING : view;
	return view == VIEW_TRYING ? VIEW_NONE : view;
}

static Count
jury_count(const Jury *jury, uint32_t account, double memory, double now)
{
	Count count = {0};

	for (int i = 0; i < JURY_SEATS; i++)
	{
		JuryView view = jury_view(&jury->jurors[i], memory, now);

		count.tried += view != VIEW_NONE;
		count.succeeded += view == VIEW_SUCCEEDED;
		count.failed += view == VIEW_FAILED;
		if (view != VIEW_NONE && jury->jurors[i].account == account)
			count.own = view;
	}
	return count;
}

/* One poisonous job may defeat many accounts, and says nothing of its project. */
static bool
jury_is_convinced(const Jury *jury, Count count, double memory, double now)
{
	for (int i = 0; i < JURY_FEWEST; i++)
	{
		if (jury->failed_jobs[i].job_id == 0 || now - jury->failed_jobs[i].at >= memory)
			return false;
	}
	return count.failed >= JURY_FEWEST && 2 * count.failed > count.tried;
}

/* Notes the job in its own entry, or else in the oldest. */
static void
jury_note_job(JuryJob *jobs, int count, const Testimony *testimony)
{
	JuryJob *entry = jobs;

	for (int i = 1; i < count && entry->job_id != testimony->job_id; i++)
	{
		if (jobs[i].job_id == testimony->job_id || jobs[i].at < entry->at)
			entry = &jobs[i];
	}
	*entry = (JuryJob){testimony->job_id, testimony->now};
}

static void
jury_note_trial(Jury *jury, const Testimony *testimony)
{
	if (testimony->kind == TESTIMONY_TOOK)
	{
		jury_note_job(jury->trials, JURY_TRIALS, testimony);
		return;
	}
	for (int i = 0; i < JURY_TRIALS; i++)
	{
		if (jury->trials[i].job_id == testimony->job_id)
			jury->trials[i] = (JuryJob){0};
	}
}

static int32_t
jury_count_trials(const Jury *jury, double now)
{
	double	lasts = fmax(SHORTEST_TRIAL, fmin(2 * jury->job_time, LONGEST_MEMORY));
	int32_t trials = 0;

	for (int i = 0; i < JURY_TRIALS; i++)
		trials += jury->trials[i].job_id != 0 && fabs(now - jury->trials[i].at) < lasts;
	return trials;
}

/* The accounts that had failed must each do so again before the project is failing again. */
static void
jury_clear(Jury *jury)
{
	jury->state = JURY_CLEARED;
	for (int i = 0; i < JURY_SEATS; i++)
	{
		if (jury->jurors[i].view == VIEW_FAILED)
			jury->jurors[i].view = VIEW_WAVERING;
	}
}

/* Would jury_hear() learn nothing?  True of nearly all that happens in a healthy project. */
bool
jury_knows(const Jury *jury, const Testimony *testimony)
{
	int seat;

	if (jury->state == JURY_FAILING || testimony->kind == TESTIMONY_FAILED)
		return false;
	if (testimony->account > jury->highest && fabs(testimony->now - jury->full_at) < REFRESH_AFTER)
		return true;
	seat = jury_seat_of(jury, testimony->account);
	return seat >= 0 && fabs(testimony->now - jury->jurors[seat].heard_at) < REFRESH_AFTER &&
		   jury->jurors[seat].view == jury_view_after(jury->jurors[seat].view, testimony->kind);
}

static void
jury_record(const Policy *policy, Jury *jury, const Testimony *testimony)
{
	double memory = jury_memory(policy, jury);
	double now = testimony->now;
	Juror *juror = jury_seat(jury, testimony, memory);

	if (juror != NULL)
	{
		JuryView view = juror->account == testimony->account ? jury_view(juror, memory, now) : VIEW_NONE;

		*juror = (Juror){testimony->account, jury_view_after(view, testimony->kind), now};
	}
	if (testimony->kind == TESTIMONY_SUCCEEDED || testimony->kind == TESTIMONY_FAILED)
		jury->job_time = fmax(now - testimony->leased_at, jury->job_time * 0.9);
	if (testimony->kind == TESTIMONY_FAILED)
	{
		jury_note_job(jury->failed_jobs, JURY_FEWEST, testimony);
		jury->failed_at = now;
		jury->successes = 0;
	}
	if (jury->state == JURY_FAILING)
		jury_note_trial(jury, testimony);
}

/* The finding is all zeros unless the testimony is of a failure, or the project was failing. */
Finding
jury_hear(const Policy *policy, Jury *jury, const Testimony *testimony)
{
	double	now = testimony->now;
	bool	was_failing;
	Finding finding;

	jury->state = jury_state(policy, jury, now);
	was_failing = jury->state == JURY_FAILING;
	jury_record(policy, jury, testimony);
	if (!was_failing && testimony->kind != TESTIMONY_FAILED)
		return (Finding){0};

	if (testimony->kind == TESTIMONY_SUCCEEDED)
	{
		Count count = jury_count(jury, testimony->account, jury_memory(policy, jury), now);

		if (++jury->successes >= CLEARING_RUN || count.succeeded >= count.failed)
			jury_clear(jury);
	}

	finding = jury_find(policy, jury, testimony->account, now);
	finding.changed = was_failing && jury->state == JURY_CLEARED;
	if (testimony->kind == TESTIMONY_FAILED && finding.convinced)
	{
		finding.changed = !jury->convinced || !was_failing;
		finding.state = jury->state = JURY_FAILING;
		finding.convinced_at = jury->convinced_at = now;
		jury->convinced = true;
	}
	jury->convinced &= finding.convinced;
	return finding;
}

/*
 * An account that has not tried yet is never rationed while the jury has room for
 * it.  So a few that fail on purpose cannot keep out the many who would outnumber them.
 */
Finding
jury_find(const Policy *policy, const Jury *jury, uint32_t account, double now)
{
	double	memory = jury_memory(policy, jury);
	Count	count = jury_count(jury, account, memory, now);
	bool	welcome = count.own == VIEW_SUCCEEDED || (count.own == VIEW_NONE && count.tried < JURY_SEATS / 2);
	Finding finding = {.state = jury_state(policy, jury, now),
					   .convinced = jury_is_convinced(jury, count, memory, now),
					   .others_tried = count.tried > (count.own != VIEW_NONE),
					   .others_succeed = count.succeeded > (count.own == VIEW_SUCCEEDED),
					   .convinced_at = jury->convinced_at};

	finding.rationed = finding.state == JURY_FAILING && finding.convinced && !welcome;
	finding.trials = finding.rationed ? jury_count_trials(jury, now) : 0;
	return finding;
}

/* For a project that was failing when its jury was lost. */
void
jury_resume(Jury *jury, double now)
{
	if (jury->state != JURY_UNDECIDED)
		return;
	jury->state = JURY_FAILING;
	jury->failed_at = now;
}

/* The jobs of a failing project that may be out at once, in a queue with this many nodes. */
int32_t
jury_trials_allowed(int32_t nodes)
{
	return (int32_t) fmin(fmax((double) nodes / NODES_PER_TRIAL, FEWEST_TRIALS), JURY_TRIALS);
}
