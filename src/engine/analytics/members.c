/*
 * members.c
 *     The nodes of each queue, numbered as they are met.
 *
 * A row's names are looked up once, here.  Whatever is kept of the row, or added
 * up from it, then lies in an array at the node's place in its queue.
 *
 * No history is kept of capacities, slots or the rules for accounts, so today's
 * values are used.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "compat.h"
#include "engine/analytics/members.h"
#include "settings.h"

/* Most nodes ask at one queue, so their place there is found without a second lookup. */
typedef struct KnownNode
{
	MemberQueue *first_queue; /* NULL until it is met */
	int			 first_place;
	Member		 member;
} KnownNode;

typedef struct KeyedNode
{
	int32	   node_key;
	char	   status;
	KnownNode *node;
} KeyedNode;

#define SH_PREFIX				keyed_nodes
#define SH_ELEMENT_TYPE			KeyedNode
#define SH_KEY_TYPE				int32
#define SH_KEY					node_key
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, a, b)	((a) == (b))
#define SH_SCOPE				static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The arguments of a call of members_place_soon. */
typedef struct Pending
{
	MemberQueue *queue;
	const text	*node_id;
	const text	*account;
	int			*place;
} Pending;

struct Members
{
	HistoryReader	  reader;
	MemoryContext	  context;
	NameMap			 *nodes;
	keyed_nodes_hash *by_key; /* the registered ones */
	NameMap			 *queues;
	NameMap			 *max_weights; /* of the accounts that have their own */
	int				  nqueues;
	int				  count; /* at all queues */

	Pending		  pending[NAME_MAP_BATCH];
	int			  npending;
	MemoryContext pending_names;
};

static const text *
members_copy(MemoryContext context, const text *name)
{
	return memcpy(MemoryContextAlloc(context, VARSIZE_ANY(name)), name, VARSIZE_ANY(name));
}

static void
members_add_power(HistoryReader *reader, const text *queue, double account_power)
{
	members_queue((Members *) reader, queue)->account_power = account_power;
}

static void
members_add_node(HistoryReader *reader, const HistoryNode *row)
{
	Members	   *members = (Members *) reader;
	const text *node_id;
	KnownNode  *node = name_map_add(members->nodes, row->node_id, &node_id);
	bool		found;

	keyed_nodes_insert(members->by_key, row->node_key, &found)->node = node;
	*node = (KnownNode){
		.member = {node_id, members_copy(members->context, row->account), row->capacity, row->slots}};
	if (row->account_max_weight > 0 && name_map_find(members->max_weights, row->account) == NULL)
		*(double *) name_map_add(members->max_weights, row->account, NULL) = row->account_max_weight;
}

/* Reads the registered nodes, of which none is yet a member.  They live in the current memory context. */
Members *
members_read(void)
{
	Members *members = palloc(sizeof(Members));

	*members = (Members){.reader = {.power = members_add_power, .node = members_add_node},
						 .context = CurrentMemoryContext,
						 .nodes = name_map_create(sizeof(KnownNode)),
						 .by_key = keyed_nodes_create(CurrentMemoryContext, 4, NULL),
						 .queues = name_map_create(sizeof(MemberQueue)),
						 .max_weights = name_map_create(sizeof(double))};
	members->pending_names =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched pending names", ALLOCSET_DEFAULT_SIZES);
	history_read_fleet(&members->reader);
	return members;
}

MemberQueue *
members_queue(Members *members, const text *name)
{
	MemberQueue	 *queue = name_map_find(members->queues, name);
	MemoryContext caller;

	if (queue != NULL)
		return queue;
	caller = MemoryContextSwitchTo(members->context);
	queue = name_map_add(members->queues, name, &name);
	*queue = (MemberQueue){.name = name,
						   .number = members->nqueues++,
						   .account_power = settings.account_power,
						   .members = palloc(sizeof(Member)),
						   .room = 1,
						   .places = name_map_create(sizeof(int))};
	MemoryContextSwitchTo(caller);
	return queue;
}

/* Returns the new member's place. */
static int
members_join(Members *members, MemberQueue *queue, KnownNode *node)
{
	if (++members->count > LIMIT_SHARES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a period cannot have more than %d pairs of a node and a queue", LIMIT_SHARES),
						errhint("Ask about one queue, or a shorter period.")));
	if (queue->count == queue->room)
	{
		queue->members = repalloc(queue->members, 2 * sizeof(Member) * queue->room);
		queue->room *= 2;
	}
	queue->members[queue->count] = node->member;

	if (node->first_queue == NULL)
	{
		node->first_queue = queue;
		node->first_place = queue->count;
	}
	else
		*(int *) name_map_add(queue->places, node->member.node_id, NULL) = queue->count;
	return queue->count++;
}

static inline int
members_place_known(Members *members, MemberQueue *queue, KnownNode *node)
{
	const int *place;

	if (node->first_queue == queue)
		return node->first_place;
	place = name_map_find(queue->places, node->member.node_id);
	return place != NULL ? *place : members_join(members, queue, node);
}

/*
 * A node's place in a queue, which it joins if it is new there.  The account may
 * be NULL.  A node that has been removed takes the first that it is met with.
 */
int
members_place(Members *members, MemberQueue *queue, const text *node_id, const text *account)
{
	KnownNode *node = name_map_find(members->nodes, node_id);
	int		   place;

	if (node == NULL)
	{
		node = name_map_add(members->nodes, node_id, &node_id);
		*node = (KnownNode){.member = {node_id}};
	}
	place = members_place_known(members, queue, node);
	if (node->member.account == NULL && queue->members[place].account == NULL && account != NULL)
		queue->members[place].account = members_copy(members->context, account);
	return place;
}

/* Likewise, but returns -1 for a node that has been removed. */
int
members_place_by_key(Members *members, MemberQueue *queue, int32 node_key)
{
	const KeyedNode *keyed = keyed_nodes_lookup(members->by_key, node_key);

	return keyed != NULL ? members_place_known(members, queue, keyed->node) : -1;
}

/*
 * As members_place, but quicker over many rows.  The place is set by the next
 * members_catch_up at the latest, and must not move until then.
 */
void
members_place_soon(Members *members, MemberQueue *queue, const text *node_id, const text *account, int *place)
{
	if (members->npending == NAME_MAP_BATCH)
		members_catch_up(members);
	members->pending[members->npending++] =
		(Pending){queue, members_copy(members->pending_names, node_id),
				  account != NULL ? members_copy(members->pending_names, account) : NULL, place};
}

void
members_catch_up(Members *members)
{
	const text *names[NAME_MAP_BATCH] = {0};
	void	   *nodes[NAME_MAP_BATCH];
	int			count = members->npending;

	members->npending = 0;
	for (int i = 0; i < count; i++)
		names[i] = members->pending[i].node_id;
	name_map_find_all(members->nodes, names, count, nodes);
	for (int i = 0; i < count; i++)
	{
		const Pending *pending = &members->pending[i];
		KnownNode	  *node = nodes[i];

		/* A node that has been removed may have to be added, or be given an account. */
		*pending->place = node != NULL && node->member.account != NULL
							  ? members_place_known(members, pending->queue, node)
							  : members_place(members, pending->queue, pending->node_id, pending->account);
	}
	MemoryContextReset(members->pending_names);
}

DueRule
members_rule(const Members *members, const MemberQueue *queue, const text *account)
{
	const double *own = name_map_find(members->max_weights, account);

	return (DueRule){queue->account_power, own != NULL ? *own : settings.max_account_weight};
}
