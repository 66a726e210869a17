/*
 * excerpt.c
 *     A stretch of the log, held in memory while a report is written.
 *
 * The shares, the steps of the series and the projects all need the same leases,
 * and the report asks for each through SQL.  They run under one snapshot, so the
 * excerpt tells them just what the log would.  It lasts until the report forgets
 * it, or an error ends the transaction or subtransaction that it was kept in.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "compat.h"
#include "engine/analytics/excerpt.h"
#include "engine/analytics/name_map.h"
#include "store/history.h"

typedef struct GrowingQueue
{
	ExcerptQueue queue;
	Size		 room;
	NameMap		*node_places;
	NameMap		*project_places;
} GrowingQueue;

typedef struct Excerpt
{
	HistoryReader		  reader;
	MemoryContext		  context;
	MemoryContextCallback on_delete;
	TimestampTz			  since;
	TimestampTz			  until;
	bool				  of_all_queues;
	int64				  leases_left; /* negative if there were too many */
	NameMap				 *by_name;
	List				 *queues;
} Excerpt;

static Excerpt *kept;

static GrowingQueue *
excerpt_queue(Excerpt *excerpt, const text *name)
{
	GrowingQueue *growing = name_map_find(excerpt->by_name, name);

	if (growing == NULL)
	{
		growing = name_map_add(excerpt->by_name, name, &name);
		*growing = (GrowingQueue){.queue = {.name = name, .leases = palloc(sizeof(ExcerptLease))},
								  .room = 1,
								  .node_places = name_map_create(sizeof(uint32)),
								  .project_places = name_map_create(sizeof(uint32))};
		excerpt->queues = lappend(excerpt->queues, &growing->queue);
	}
	return growing;
}

/* A name's place in the list, to which it is added if it is new. */
static uint32
excerpt_place(NameMap *places, List **names, const text *name)
{
	uint32 *place = name_map_find(places, name);

	if (place == NULL)
	{
		place = name_map_add(places, name, &name);
		*place = list_length(*names);
		*names = lappend(*names, unconstify(text *, name));
	}
	return *place;
}

static void
excerpt_add(HistoryReader *reader, const HistoryLease *lease, const HistoryWait *wait)
{
	Excerpt		 *excerpt = (Excerpt *) reader;
	MemoryContext caller;
	GrowingQueue *growing;
	ExcerptQueue *queue;

	if (--excerpt->leases_left < 0)
		return;
	caller = MemoryContextSwitchTo(excerpt->context);
	growing = excerpt_queue(excerpt, lease->queue);
	queue = &growing->queue;
	if ((Size) queue->nleases == growing->room)
	{
		growing->room *= 2;
		queue->leases = repalloc_huge(queue->leases, growing->room * sizeof(ExcerptLease));
	}
	queue->leases[queue->nleases++] =
		(ExcerptLease){.ready_at = wait->ready_at,
					   .assigned_at = wait->assigned_at,
					   .ended_at = wait->ended_at,
					   .cost = lease->cost,
					   .node = excerpt_place(growing->node_places, &queue->nodes, lease->node_id),
					   .project = excerpt_place(growing->project_places, &queue->projects, wait->project),
					   .round_robin = lease->round_robin};
	MemoryContextSwitchTo(caller);
}

static void
excerpt_on_delete(void *excerpt)
{
	if (kept == excerpt)
		kept = NULL;
}

/* Keeps nothing if the log has more than max_leases for that time. */
void
excerpt_keep(TimestampTz since, TimestampTz until, const text *queue, int max_leases)
{
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "fairsched excerpt", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Excerpt		 *excerpt = palloc(sizeof(Excerpt));

	excerpt_forget();
	*excerpt = (Excerpt){.reader = {.whole_lease = excerpt_add},
						 .context = context,
						 .on_delete = {excerpt_on_delete, excerpt},
						 .since = since,
						 .until = until,
						 .of_all_queues = queue == NULL,
						 .leases_left = max_leases,
						 .by_name = name_map_create(sizeof(GrowingQueue))};
	MemoryContextRegisterResetCallback(context, &excerpt->on_delete);
	if (queue != NULL)
		excerpt_queue(excerpt, queue);
	history_read_whole_log(&excerpt->reader, since, until, queue);
	MemoryContextSwitchTo(caller);

	if (excerpt->leases_left >= 0)
		kept = excerpt;
	else
		MemoryContextDelete(context);
}

bool
excerpt_covers(TimestampTz since, TimestampTz until, const text *queue)
{
	return kept != NULL && since >= kept->since && until <= kept->until &&
		   (kept->of_all_queues || (queue != NULL && name_map_find(kept->by_name, queue) != NULL));
}

/* Returns a new list of ExcerptQueue.  The excerpt must cover the queue. */
List *
excerpt_queues(const text *queue)
{
	GrowingQueue *growing;

	Assert(kept != NULL);
	if (queue == NULL)
		return list_copy(kept->queues);
	growing = name_map_find(kept->by_name, queue);
	return growing != NULL ? list_make1(&growing->queue) : NIL;
}

void
excerpt_forget(void)
{
	if (kept != NULL)
		MemoryContextDelete(kept->context);
}
