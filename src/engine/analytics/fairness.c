/*
 * fairness.c
 *     Sums up the shares of a period, queue by queue, and gives the verdict.
 *
 * The indices and the verdict are over parties: a party is a node, or all the
 * pooled nodes of an account.  docs/analytics.md defines the figures.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "engine/analytics/amounts.h"
#include "engine/analytics/fairness.h"
#include "engine/analytics/name_map.h"

#define MIN_JOBS	  30
#define MAX_EXCESS	  0.1 /* of the work */
#define MAX_NEGLECTED 1	  /* per cent of the parties */

typedef struct Party
{
	double share;
	double fair_share;
	double work;
	double could_take;
	double due_by_weight;
	double surplus;
	bool   overserved;
	bool   neglected;
} Party;

typedef struct FairnessQueue
{
	Fairness figures;
	int64	 room;	 /* of both arrays */
	double	*shares; /* of the nodes */
	Party	*parties;
	int		 nparties;
	NameMap *accounts; /* each pool's place among the parties */
} FairnessQueue;

struct FairnessSums
{
	MemoryContext context;
	NameMap		 *by_name;
	List		 *queues;
	int			  next;
};

FairnessSums *
fairness_begin(void)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched fairness", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	FairnessSums *sums = palloc(sizeof(FairnessSums));

	*sums = (FairnessSums){context, name_map_create(sizeof(FairnessQueue))};
	MemoryContextSwitchTo(caller);
	return sums;
}

/* Returns the queue, with room for one more node. */
static FairnessQueue *
fairness_queue(FairnessSums *sums, const text *name)
{
	FairnessQueue *queue = name_map_find(sums->by_name, name);

	if (queue == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(sums->context);
		const text	 *kept;

		queue = name_map_add(sums->by_name, name, &kept);
		*queue = (FairnessQueue){.figures = {.queue = kept},
								 .room = 1,
								 .shares = palloc(sizeof(double)),
								 .parties = palloc(sizeof(Party)),
								 .accounts = name_map_create(sizeof(int))};
		sums->queues = lappend(sums->queues, queue);
		MemoryContextSwitchTo(caller);
	}
	if (queue->figures.nodes == queue->room)
	{
		queue->room *= 2;
		queue->shares = repalloc(queue->shares, queue->room * sizeof(double));
		queue->parties = repalloc(queue->parties, queue->room * sizeof(Party));
	}
	return queue;
}

static Party *
fairness_party(FairnessQueue *queue, const NodeShare *share)
{
	if (share->pooled)
	{
		const int *place = name_map_find(queue->accounts, share->account);

		if (place != NULL)
			return &queue->parties[*place];
		*(int *) name_map_add(queue->accounts, share->account, NULL) = queue->nparties;
	}
	queue->parties[queue->nparties] = (Party){0};
	return &queue->parties[queue->nparties++];
}

void
fairness_add(FairnessSums *sums, const NodeShare *share)
{
	FairnessQueue *queue = fairness_queue(sums, share->queue);
	Party		  *party = fairness_party(queue, share);

	queue->shares[queue->figures.nodes++] = share->share;
	queue->figures.jobs += share->jobs;
	queue->figures.starved_nodes += share->findings.starved;
	queue->figures.neglected_nodes += share->findings.neglected;

	party->share += share->share;
	party->fair_share += share->fair_share;
	party->work += share->work;
	party->could_take += share->could_take;
	party->due_by_weight += share->due_by_weight;
	party->surplus += share->surplus;
	party->overserved |= share->findings.overserved;
	party->neglected |= share->findings.neglected;
}

static double
fairness_jain(const double *amounts, int count)
{
	double sum = 0;
	double squares = 0;

	for (int i = 0; i < count; i++)
	{
		sum += amounts[i];
		squares += amounts[i] * amounts[i];
	}
	return squares > 0 ? sum * sum / (count * squares) : NAN;
}

/* Reorders the amounts. */
static double
fairness_gini(double *amounts, int count)
{
	double sum = 0;
	double ranked = 0;

	if (count == 0)
		return NAN;
	amounts_sort(amounts, count);
	for (int i = 0; i < count; i++)
	{
		sum += amounts[i];
		ranked += (i + 1) * amounts[i];
	}
	return sum != 0 ? Max((2 * ranked / sum - 1) / count - 1, 0) : 0;
}

static void
fairness_find_busiest(FairnessQueue *queue)
{
	Fairness *figures = &queue->figures;

	amounts_sort(queue->shares, figures->nodes);
	figures->top_node_share = queue->shares[figures->nodes - 1];
	for (int i = 1; i <= (figures->nodes + 9) / 10; i++)
		figures->top_decile_share += queue->shares[figures->nodes - i];
}

static void
fairness_find_indices(FairnessQueue *queue)
{
	double *ratios = palloc(queue->nparties * sizeof(double));
	int		count = 0;

	for (int i = 0; i < queue->nparties; i++)
	{
		if (queue->parties[i].fair_share > 0)
			ratios[count++] = queue->parties[i].share / queue->parties[i].fair_share;
	}
	queue->figures.jain_index = fairness_jain(ratios, count);
	queue->figures.gini = fairness_gini(ratios, count);

	count = 0;
	for (int i = 0; i < queue->nparties; i++)
	{
		if (queue->parties[i].due_by_weight > 0)
			ratios[count++] = queue->parties[i].work / queue->parties[i].due_by_weight;
	}
	queue->figures.jain_by_weight = fairness_jain(ratios, count);
	pfree(ratios);
}

/* The work of the best-served tenth of the weight, with or without what luck explains. */
static double
fairness_best_served(const FairnessQueue *queue, bool with_luck)
{
	DuePortion *portions = palloc(queue->nparties * sizeof(DuePortion));
	double		work;

	for (int i = 0; i < queue->nparties; i++)
	{
		const Party *party = &queue->parties[i];

		portions[i] =
			(DuePortion){with_luck ? party->work : Min(party->work, party->due_by_weight) + party->surplus,
						 party->due_by_weight};
	}
	work = due_best_served(portions, queue->nparties);
	pfree(portions);
	return work;
}

static void
fairness_judge(FairnessQueue *queue)
{
	Fairness *figures = &queue->figures;
	double	  work = 0;
	double	  minority_could_take = 0;
	int64	  neglected = 0;
	bool	  unearned_majority = false;

	for (int i = 0; i < queue->nparties; i++)
	{
		const Party *party = &queue->parties[i];

		work += party->work;
		neglected += party->neglected;
		if (party->overserved)
			figures->excess_share += party->share - party->fair_share;
		if (party->share <= 0.5)
			minority_could_take += party->could_take;
		else
			unearned_majority |= due_is_favoured(party->share, party->due_by_weight, party->surplus);
	}
	figures->concentration = work > 0 ? fairness_best_served(queue, true) / work : NAN;

	if (figures->jobs < MIN_JOBS)
		figures->verdict = "too_few_jobs";
	else if (figures->excess_share > MAX_EXCESS || neglected * 100 >= (int64) queue->nparties * MAX_NEGLECTED)
		figures->verdict = "unfair";
	else if ((figures->concentration > 0.5 && fairness_best_served(queue, false) > work / 2) ||
			 (unearned_majority && queue->nparties >= 3 && minority_could_take < work / 2))
		figures->verdict = "concentrated";
	else
		figures->verdict = "fair";
}

/* Returns false after the last queue.  Its name lasts as long as the sums. */
bool
fairness_next(FairnessSums *sums, Fairness *figures)
{
	FairnessQueue *queue;

	if (sums->next == list_length(sums->queues))
		return false;
	CHECK_FOR_INTERRUPTS();
	queue = list_nth(sums->queues, sums->next++);
	fairness_find_busiest(queue);
	fairness_find_indices(queue);
	fairness_judge(queue);
	*figures = queue->figures;
	return true;
}

void
fairness_free(FairnessSums *sums)
{
	MemoryContextDelete(sums->context);
}
