/*
 * outline.c
 *     What the report draws of a queue's shares, in a size that does not grow with them.
 *
 * There may be a share for each of a million nodes, and SQL would copy and sort
 * them whole for every chart.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/varlena.h"

#include "compat.h"
#include "engine/analytics/amounts.h"
#include "engine/analytics/name_map.h"
#include "engine/analytics/outline.h"

#define MAX_NAMED	  10
#define GROUPS		  10
#define VISIBLE_SHARE 0.005
#define NOTABLE_GAP	  0.01 /* of the due */

typedef struct Ranked
{
	double		share;
	double		fair_share;
	const text *node_id;
	bool		overserved;
} Ranked;

static int
outline_compare_names(const text *a, const text *b, Oid collation)
{
	return varstr_cmp(VARDATA_ANY(a), VARSIZE_ANY_EXHDR(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(b), collation);
}

static inline int
outline_compare_busiest_first(const Ranked *a, const Ranked *b)
{
	if (a->share != b->share)
		return a->share > b->share ? -1 : 1;
	if (a->fair_share != b->fair_share)
		return a->fair_share > b->fair_share ? -1 : 1;
	return outline_compare_names(a->node_id, b->node_id, C_COLLATION_OID);
}

#define ST_SORT			 outline_sort_busiest_first
#define ST_ELEMENT_TYPE	 Ranked
#define ST_COMPARE(a, b) outline_compare_busiest_first(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Ranked
outline_ranked(const NodeShare *share)
{
	return (Ranked){share->share, share->fair_share, share->node_id, share->findings.overserved};
}

static void
outline_add(ShareGroup *group, const NodeShare *share)
{
	group->nodes++;
	group->jobs += share->jobs;
	group->overserved += share->findings.overserved;
	group->neglected += share->findings.neglected;
	group->starved += share->findings.starved;
	group->share += share->share;
	group->fair_share += share->fair_share;
	group->work += share->work;
	group->due += share->due;
	group->due_by_weight += share->due_by_weight;
	group->capacity = Max(group->capacity, share->capacity);
}

/*
 * Busiest first.  If there are too many nodes for a bar each, a few whose bars
 * would be visible keep their own, and the others form groups of equal size.
 */
int
outline_bars(ShareSource *source, ShareGroup bars[OUTLINE_MAX_BARS])
{
	Ranked	 *nodes = palloc(source->count * sizeof(Ranked));
	int		  count = 0;
	int		  visible = 0;
	int		  named;
	int		  nbars = 0;
	NodeShare share;

	while (source->next(source, &share))
	{
		nodes[count++] = outline_ranked(&share);
		visible += share.share >= VISIBLE_SHARE;
	}
	outline_sort_busiest_first(nodes, count);
	named = count <= OUTLINE_MAX_BARS ? count : Min(visible, MAX_NAMED);

	for (int i = 0; i < count; i++)
	{
		int place = i < named ? i : named + (int) ((int64) (i - named) * GROUPS / (count - named));

		if (place == nbars)
			bars[nbars++] = (ShareGroup){.name = nodes[i].node_id};
		outline_add(&bars[place], &(NodeShare){.share = nodes[i].share,
											   .fair_share = nodes[i].fair_share,
											   .findings.overserved = nodes[i].overserved});
	}
	pfree(nodes);
	return nbars;
}

/* Returns false if there are no shares. */
bool
outline_busiest(ShareSource *source, NodeShare *busiest)
{
	NodeShare share;

	if (!source->next(source, busiest))
		return false;
	while (source->next(source, &share))
	{
		Ranked challenger = outline_ranked(&share);
		Ranked holder = outline_ranked(busiest);

		if (outline_compare_busiest_first(&challenger, &holder) < 0)
			*busiest = share;
	}
	return true;
}

static bool
outline_is_further(const NodeShare *a, const NodeShare *b, int direction)
{
	double first = direction * (a->work - a->due);
	double second = direction * (b->work - b->due);

	if (first != second)
		return first > second;
	return outline_compare_names(a->node_id, b->node_id, DEFAULT_COLLATION_OID) < 0;
}

/* Those furthest above their due (1) or below it (-1), furthest first.  Returns their number. */
int
outline_furthest(ShareSource *source, int direction, NodeShare furthest[OUTLINE_FURTHEST])
{
	int		  count = 0;
	NodeShare share;

	while (source->next(source, &share))
	{
		int place = count;

		if (direction * (share.work - share.due) <= NOTABLE_GAP * share.due)
			continue;
		while (place > 0 && outline_is_further(&share, &furthest[place - 1], direction))
			place--;
		if (place == OUTLINE_FURTHEST)
			continue;
		count = Min(count + 1, OUTLINE_FURTHEST);
		memmove(&furthest[place + 1], &furthest[place], (count - place - 1) * sizeof(NodeShare));
		furthest[place] = share;
	}
	return count;
}

static bool
outline_is_modest(const NodeShare *share)
{
	return !share->findings.overserved &&
		   !due_is_favoured(share->share, share->due_by_weight, share->surplus);
}

/* Small means no heavier than the median.  The over-served are left out, or they would hide the plight of the rest. */
ShareGroup
outline_small_nodes(ShareSource *source)
{
	double	  *capacities = palloc(source->count * sizeof(double));
	int		   count = 0;
	ShareGroup small = {0};
	NodeShare  share;

	while (source->next(source, &share))
	{
		if (outline_is_modest(&share))
			capacities[count++] = share.capacity;
	}
	amounts_sort(capacities, count);
	while (source->next(source, &share))
	{
		if (outline_is_modest(&share) && share.capacity <= capacities[(count - 1) / 2])
			outline_add(&small, &share);
	}
	pfree(capacities);
	return small;
}

/* The groups of a name, of which there are so many.  They are put on the list when they are new. */
static ShareGroup *
outline_groups(NameMap *map, List **list, const text *name, int count)
{
	ShareGroup *groups = name_map_find(map, name);

	if (groups == NULL)
	{
		groups = name_map_add(map, name, NULL);
		for (int i = 0; i < count; i++)
			groups[i] = (ShareGroup){.name = name};
		*list = lappend(*list, groups);
	}
	return groups;
}

/* A ShareGroup for each account, of its nodes that were due anything by weight. */
List *
outline_accounts(ShareSource *source)
{
	NameMap	 *by_name = name_map_create(sizeof(ShareGroup));
	List	 *accounts = NIL;
	NodeShare share;

	while (source->next(source, &share))
	{
		if (share.due_by_weight > 0)
			outline_add(outline_groups(by_name, &accounts, share.account, 1), &share);
	}
	return accounts;
}

/* An array of OUTLINE_TIERS groups for each queue.  The second tier starts at capacity 1, and each next at twice that. */
List *
outline_tiers(ShareSource *source)
{
	NameMap	 *by_name = name_map_create(OUTLINE_TIERS * sizeof(ShareGroup));
	List	 *queues = NIL;
	NodeShare share;

	while (source->next(source, &share))
	{
		int tier = 0;

		while (tier < OUTLINE_TIERS - 1 && share.capacity >= (1 << tier))
			tier++;
		outline_add(&outline_groups(by_name, &queues, share.queue, OUTLINE_TIERS)[tier], &share);
	}
	return queues;
}
