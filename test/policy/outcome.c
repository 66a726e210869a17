/*
 * outcome.c
 *     Works out the figures of a simulated run from what became of its jobs.
 */
#include "outcome.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Account
{
	const Habits *habits; /* of one of its nodes; NULL if none is judged */
	double		  weight;
	double		  cost;
	double		  jobs;
} Account;

typedef struct Tally
{
	double count;
	double sum;
	double squares;
	double work;
	double due;
} Tally;

static void
tally(Tally *group, double work, double due)
{
	group->count++;
	group->sum += work / due;
	group->squares += (work / due) * (work / due);
	group->work += work;
	group->due += due;
}

static double
jain_index(const Tally *group)
{
	return group->squares == 0 ? 0 : fmin(group->sum * group->sum / (group->count * group->squares), 1);
}

static double
share_of(const Tally *group, const Tally *all)
{
	return group->count == 0 || all->work == 0 ? 0 : group->work / group->due / (all->work / all->due);
}

/* A node's index, or the one after the last for the farm. */
static int
account_of(const Fleet *fleet, int node)
{
	return fleet->nodes[node].in_farm ? fleet->node_count : node;
}

static double
due_of(const Fleet *fleet, const Account *account)
{
	double due = pow(account->weight, fleet->account_power);

	return account->habits->in_farm && fleet->farm_max_weight > 0 ? fmin(due, fleet->farm_max_weight) : due;
}

/* A node that takes nothing is due nothing, though it adds to the weight of an account that has one standing. */
static bool
is_judged(const Fleet *fleet, const Habits *habits)
{
	bool pooled = habits->in_farm && (fleet->account_power < 1 || fleet->farm_max_weight > 0);

	return habits->leaves == 0 && (!habits->tricks.lurks || pooled);
}

static void
measure_shares(Figures *figures, const Fleet *fleet, const Job *jobs, int lent)
{
	static Account accounts[MAX_NODES + 1];
	Tally		   all = {0}, by_jobs = {0}, greedy = {0}, watched = {0}, others = {0};

	memset(accounts, 0, sizeof(accounts));
	for (int node = 0; node < fleet->node_count; node++)
	{
		if (!is_judged(fleet, &fleet->nodes[node]))
			continue;
		accounts[account_of(fleet, node)].habits = &fleet->nodes[node];
		accounts[account_of(fleet, node)].weight += fleet->nodes[node].weight;
	}
	for (const Job *job = jobs; job < jobs + lent; job++)
	{
		if (job->lent_at < fleet->warm_up)
			continue;
		accounts[account_of(fleet, job->node)].cost += job->cost;
		accounts[account_of(fleet, job->node)].jobs++;
	}

	for (const Account *account = accounts; account <= &accounts[fleet->node_count]; account++)
	{
		if (account->habits == NULL)
			continue;
		tally(&all, account->cost, due_of(fleet, account));
		tally(&by_jobs, account->jobs, due_of(fleet, account));
		tally(account->habits->watched ? &watched : &others, account->cost, due_of(fleet, account));
		if (account->habits->slots == GREEDY_SLOTS)
			tally(&greedy, account->cost, due_of(fleet, account));
	}
	figures->of[JAIN] = jain_index(&all);
	figures->of[JAIN_OF_JOBS] = jain_index(&by_jobs);
	figures->of[JAIN_OF_OTHERS] = jain_index(&others);
	figures->of[GREEDY] = share_of(&greedy, &all);
	figures->of[WATCHED] = share_of(&watched, &all);
	figures->of[GAIN] = share_of(&watched, &others);
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
measure_waits(Figures *figures, const Fleet *fleet, const Job *jobs, int lent)
{
	static double waits[MAX_JOBS];
	int			  count = 0;

	for (const Job *job = jobs; job < jobs + lent; job++)
	{
		if (job->lent_at < fleet->warm_up)
			continue;
		waits[count] = job->lent_at - job->ready_at;
		figures->of[IN_PATIENCE] +=
			waits[count] <= fleet->patience && fleet->nodes[job->node].slots != GREEDY_SLOTS;
		count++;
	}
	if (count == 0)
		return;
	qsort(waits, count, sizeof(double), compare_doubles);
	figures->of[WAIT_P50] = waits[count / 2];
	figures->of[WAIT_P99] = waits[(int) (count * 0.99)];
	figures->of[WAIT_MAX] = waits[count - 1];
}

static void
measure_finishes(Figures *figures, const Fleet *fleet, const Job *jobs, int lent)
{
	double last_end = 0;
	int	   batches = 0;

	for (const Job *job = jobs; job < jobs + lent; job++)
	{
		figures->of[DONE] += job->ended_at > fleet->warm_up;
		last_end = fmax(last_end, job->ended_at);
		if (last_end > 0 && (job + 1 == jobs + lent || job[1].ready_at != job->ready_at))
		{
			figures->of[MAKESPAN] += (last_end - job->ready_at - figures->of[MAKESPAN]) / ++batches;
			last_end = 0;
		}
	}
}

Figures
outcome_of(const Fleet *fleet, const Job *jobs, int lent)
{
	Figures figures = {0};

	measure_shares(&figures, fleet, jobs, lent);
	measure_waits(&figures, fleet, jobs, lent);
	measure_finishes(&figures, fleet, jobs, lent);
	return figures;
}
