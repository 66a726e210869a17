/*
 * excerpt.c
 *     What bears on a short period, held in memory to be gone through several times.
 *
 * The steps of a series that fit in an hour need the same totals and presence.
 *
 * A report's shares, series and projects need the same nodes and leases too, and
 * it asks for each through SQL.  They run under one snapshot, so it has an excerpt
 * kept, which tells them just what the tables would.  That one lasts until the
 * report forgets it, or an error ends the transaction or subtransaction that it
 * was kept in.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "compat.h"
#include "engine/analytics/excerpt.h"

/* For each node, before they are merged.  A short period touches three hours at most. */
#define MAX_UNFOLDED 4

typedef struct NodeHour
{
	int64		place; /* wide enough to leave no padding */
	TimestampTz period_start;
} NodeHour;

typedef struct MergedPart
{
	NodeHour  key;
	Activity *sum;
} MergedPart;

typedef struct GrowingQueue
{
	ExcerptQueue rows;
	Size		 nunfolded; /* among the parts */
	Size		 room_for_parts;
	Size		 room_for_leases;
	NameMap		*project_places;
} GrowingQueue;

struct Excerpt
{
	HistoryReader		  reader;
	MemoryContext		  context;
	MemoryContextCallback on_delete;
	Members				 *members;
	TimestampTz			  since;
	TimestampTz			  until;
	bool				  of_all_queues;
	bool				  has_log;
	int64				  leases_left; /* negative if there were too many */
	NameMap				 *by_name;
	List				 *queues;
};

static Excerpt *kept;

static GrowingQueue *
excerpt_queue(Excerpt *excerpt, const text *name)
{
	GrowingQueue *growing = name_map_find(excerpt->by_name, name);
	MemoryContext caller;

	if (growing != NULL)
		return growing;
	caller = MemoryContextSwitchTo(excerpt->context);
	growing = name_map_add(excerpt->by_name, name, NULL);
	*growing = (GrowingQueue){.rows = {.queue = members_queue(excerpt->members, name),
									   .parts = palloc(sizeof(ExcerptPart)),
									   .leases = palloc(sizeof(ExcerptLease))},
							  .room_for_parts = 1,
							  .room_for_leases = 1,
							  .project_places = name_map_create(sizeof(uint32))};
	excerpt->queues = lappend(excerpt->queues, &growing->rows);
	MemoryContextSwitchTo(caller);
	return growing;
}

/* Doubles the room of an array, into which the members may still have places to write. */
static void *
excerpt_grow(const Excerpt *excerpt, void *array, Size *room, Size element_size)
{
	members_catch_up(excerpt->members);
	*room *= 2;
	return repalloc_huge(array, *room * element_size);
}

/* Leaves one part of unfolded usage for each node and hour. */
static void
excerpt_merge_unfolded(GrowingQueue *growing)
{
	ExcerptQueue *rows = &growing->rows;
	HASHCTL		  options = {
			  .keysize = sizeof(NodeHour), .entrysize = sizeof(MergedPart), .hcxt = CurrentMemoryContext};
	HTAB *sums = hash_create("fairsched unfolded usage", rows->queue->count, &options,
							 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	Size  count = 0;

	for (Size i = 0; i < rows->nparts; i++)
	{
		const ExcerptPart *part = &rows->parts[i];

		CHECK_FOR_INTERRUPTS();
		if (part->record.source == HISTORY_UNFOLDED)
		{
			NodeHour	key = {part->place, part->record.period_start};
			bool		found;
			MergedPart *merged = hash_search(sums, &key, HASH_ENTER, &found);

			if (found)
			{
				due_add(merged->sum, &part->record.activity);
				growing->nunfolded--;
				continue;
			}
			merged->sum = &rows->parts[count].record.activity;
		}
		rows->parts[count++] = *part;
	}
	rows->nparts = count;
	hash_destroy(sums);
}

/* A sweeper that is behind leaves up to a row of usage for each lease, and those must not all be held. */
static void
excerpt_make_room_for_part(const Excerpt *excerpt, GrowingQueue *growing)
{
	ExcerptQueue *rows = &growing->rows;

	members_catch_up(excerpt->members);
	if (growing->nunfolded > MAX_UNFOLDED * (Size) rows->queue->count)
		excerpt_merge_unfolded(growing);
	if (rows->nparts > growing->room_for_parts / 2)
		rows->parts = excerpt_grow(excerpt, rows->parts, &growing->room_for_parts, sizeof(ExcerptPart));
}

static void
excerpt_add_part(HistoryReader *reader, const HistoryPart *part)
{
	Excerpt		 *excerpt = (Excerpt *) reader;
	GrowingQueue *growing = excerpt_queue(excerpt, part->queue);
	ExcerptQueue *rows = &growing->rows;
	int			  place =
		  part->node_id == NULL ? members_place_by_key(excerpt->members, rows->queue, part->node_key) : 0;
	ExcerptPart *added;

	if (place < 0)
		return;
	if (rows->nparts == growing->room_for_parts)
		excerpt_make_room_for_part(excerpt, growing);
	growing->nunfolded += part->record.source == HISTORY_UNFOLDED;
	added = &rows->parts[rows->nparts++];
	*added = (ExcerptPart){place, part->record};
	if (part->node_id != NULL)
		members_place_soon(excerpt->members, rows->queue, part->node_id, part->account, &added->place);
}

static uint32
excerpt_project(const Excerpt *excerpt, GrowingQueue *growing, const text *name)
{
	uint32 *place = name_map_find(growing->project_places, name);

	if (place == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(excerpt->context);

		place = name_map_add(growing->project_places, name, &name);
		*place = list_length(growing->rows.projects);
		growing->rows.projects = lappend(growing->rows.projects, unconstify(text *, name));
		MemoryContextSwitchTo(caller);
	}
	return *place;
}

static void
excerpt_add_lease(HistoryReader *reader, const HistoryLease *lease)
{
	Excerpt		 *excerpt = (Excerpt *) reader;
	GrowingQueue *growing;
	ExcerptQueue *rows;
	ExcerptLease *added;

	if (--excerpt->leases_left < 0)
		return;
	growing = excerpt_queue(excerpt, lease->queue);
	rows = &growing->rows;
	if (rows->nleases == growing->room_for_leases)
		rows->leases = excerpt_grow(excerpt, rows->leases, &growing->room_for_leases, sizeof(ExcerptLease));
	added = &rows->leases[rows->nleases++];
	*added = (ExcerptLease){.ready_at = lease->wait.ready_at,
							.assigned_at = lease->wait.assigned_at,
							.ended_at = lease->wait.ended_at,
							.cost = lease->cost,
							.project = excerpt_project(excerpt, growing, lease->wait.project),
							.round_robin = lease->round_robin};
	members_place_soon(excerpt->members, rows->queue, lease->node_id, NULL, &added->place);
}

/* Reads all but the log.  If members is NULL, the excerpt has its own. */
Excerpt *
excerpt_read_parts(Members *members, const Period *period, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched excerpt", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Excerpt		 *excerpt = palloc(sizeof(Excerpt));

	Assert(!period->by_the_hour);
	*excerpt = (Excerpt){.reader = {.part = excerpt_add_part, .lease = excerpt_add_lease},
						 .context = context,
						 .members = members != NULL ? members : members_read(),
						 .since = period->since,
						 .until = period->until,
						 .of_all_queues = queue == NULL,
						 .by_name = name_map_create(sizeof(GrowingQueue))};
	if (queue != NULL)
		excerpt_queue(excerpt, queue);
	history_read_parts(&excerpt->reader, period, queue);
	members_catch_up(excerpt->members);
	MemoryContextSwitchTo(caller);
	return excerpt;
}

static void
excerpt_read_log(Excerpt *excerpt, const text *queue, int max_leases)
{
	ListCell *cell;

	excerpt->leases_left = max_leases;
	history_read_log(&excerpt->reader, excerpt->since, excerpt->until, queue);
	members_catch_up(excerpt->members);
	excerpt->has_log = excerpt->leases_left >= 0;
	if (excerpt->has_log)
		return;
	foreach(cell, excerpt->queues)
	{
		ExcerptQueue *rows = lfirst(cell);

		pfree(rows->leases);
		rows->leases = NULL;
		rows->nleases = 0;
	}
}

void
excerpt_free(Excerpt *excerpt)
{
	MemoryContextDelete(excerpt->context);
}

static void
excerpt_on_delete(void *excerpt)
{
	if (kept == excerpt)
		kept = NULL;
}

/*
 * Keeps nothing of a period that is judged by the hour, which may be of any
 * length, and nothing of the log if that has more than max_leases for the period.
 */
void
excerpt_keep(const Period *period, const text *queue, int max_leases)
{
	MemoryContext caller;
	Excerpt		 *excerpt;

	excerpt_forget();
	if (period->by_the_hour)
		return;
	caller = MemoryContextSwitchTo(CurTransactionContext);
	excerpt = excerpt_read_parts(NULL, period, queue);
	excerpt_read_log(excerpt, queue, max_leases);
	MemoryContextSwitchTo(caller);

	excerpt->on_delete = (MemoryContextCallback){excerpt_on_delete, excerpt};
	MemoryContextRegisterResetCallback(excerpt->context, &excerpt->on_delete);
	kept = excerpt;
}

/* NULL if there is none. */
Excerpt *
excerpt_kept(void)
{
	return kept;
}

void
excerpt_forget(void)
{
	if (kept != NULL)
		excerpt_free(kept);
}

/* The excerpt may be NULL. */
bool
excerpt_has_parts(const Excerpt *excerpt, TimestampTz since, TimestampTz until, const text *queue)
{
	return excerpt != NULL && since >= excerpt->since && until <= excerpt->until &&
		   (excerpt->of_all_queues || (queue != NULL && name_map_find(excerpt->by_name, queue) != NULL));
}

/* Likewise. */
bool
excerpt_has_log(const Excerpt *excerpt, TimestampTz since, TimestampTz until, const text *queue)
{
	return excerpt_has_parts(excerpt, since, until, queue) && excerpt->has_log;
}

Members *
excerpt_members(const Excerpt *excerpt)
{
	return excerpt->members;
}

/* Returns a new list of ExcerptQueue. */
List *
excerpt_queues(const Excerpt *excerpt, const text *queue)
{
	GrowingQueue *growing;

	if (queue == NULL)
		return list_copy(excerpt->queues);
	growing = name_map_find(excerpt->by_name, queue);
	return growing != NULL ? list_make1(&growing->rows) : NIL;
}
