/*
 * memory.c
 *     Reserves and initialises the extension's shared memory.
 *
 * Slots are initialised when first used, so the operating system backs only as
 * much of the reservation as there have been nodes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"

#include "settings.h"
#include "shared/bookmark.h"
#include "shared/juries.h"
#include "shared/layout.h"
#include "shared/memory.h"
#include "shared/renewal.h"

#define NAME "fairsched"

Shared shared;

static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

static void *
memory_carve(char *base, Size *used, Size count, Size size)
{
	void *start = base == NULL ? NULL : base + *used;

	*used = add_size(*used, CACHELINEALIGN(mul_size(count, size)));
	return start;
}

/* Points `shared` into the block at base, which may be NULL, and returns the block's size. */
static Size
memory_lay_out(char *base)
{
	Size nodes = (Size) settings.max_nodes + 1;
	Size projects = (Size) settings.max_queues + settings.max_projects + 1;
	Size used = 0;

	shared.control = memory_carve(base, &used, 1, sizeof(Control));
	shared.instances = memory_carve(base, &used, MAX_INSTANCES, sizeof(Instance));
	shared.boards = memory_carve(base, &used, settings.max_queues, sizeof(Board));
	shared.waiters = memory_carve(base, &used, MaxBackends, LIMIT_WAIT_QUEUES * sizeof(Waiter));
	shared.arrivals = memory_carve(base, &used, MAX_INSTANCES, sizeof(Arrivals));
	shared.waiting_anywhere = memory_carve(base, &used, MaxBackends, sizeof(pg_atomic_uint32));
	shared.waiting_nodes = memory_carve(base, &used, MaxBackends, sizeof(pg_atomic_uint64));
	shared.lenders = memory_carve(base, &used, MaxBackends, sizeof(Lender));
	shared.locations = memory_carve(base, &used, LOCATOR_SLOTS, sizeof(pg_atomic_uint64));
	shared.lease_rows = memory_carve(base, &used, LEASE_ROW_SLOTS, sizeof(pg_atomic_uint64));
	shared.bookmarks = memory_carve(base, &used, BOOKMARKS, sizeof(Bookmark));
	shared.courts = memory_carve(base, &used, 1, juries_size());
	shared.buckets = memory_carve(base, &used, settings.max_nodes, sizeof(uint32));
	shared.entries = memory_carve(base, &used, nodes, sizeof(RosterEntry));
	shared.renewal_blocks = memory_carve(base, &used, 1, renewal_size());
	shared.seats = memory_carve(base, &used, nodes, sizeof(Seat));
	shared.places = memory_carve(base, &used, nodes, sizeof(LinePlace));
	shared.members = memory_carve(base, &used, nodes, sizeof(TurnMember));
	shared.account_buckets = memory_carve(base, &used, LAYOUT_ACCOUNT_BUCKETS, sizeof(TurnAccountId));
	shared.account_seats = memory_carve(base, &used, nodes, sizeof(AccountSeat));
	shared.accounts = memory_carve(base, &used, nodes, sizeof(TurnAccount));
	shared.project_seats = memory_carve(base, &used, projects, sizeof(ProjectSeat));
	shared.project_keys = memory_carve(base, &used, projects, sizeof(LinePlace));
	shared.project_places = memory_carve(base, &used, projects, sizeof(LinePlace));
	shared.project_members = memory_carve(base, &used, projects, sizeof(SplitMember));
	return used;
}

static void
memory_request(void)
{
	if (previous_request_hook != NULL)
		previous_request_hook();
	RequestAddinShmemSpace(memory_lay_out(NULL));
	RequestNamedLWLockTranche(NAME, 4 + ROSTER_LOCKS);
}

static void
memory_initialise(void)
{
	Control *control = shared.control;

	memset(control, 0, sizeof(Control));
	memset(shared.bookmarks, 0, BOOKMARKS * sizeof(Bookmark));
	memset(shared.account_buckets, 0, LAYOUT_ACCOUNT_BUCKETS * sizeof(TurnAccountId));
	memset(shared.buckets, 0, settings.max_nodes * sizeof(uint32));

	/* Nodes choose their names, and must not be able to choose one bucket. */
	if (!pg_strong_random(&control->hash_seed, sizeof(control->hash_seed)))
		control->hash_seed = (uint64) GetCurrentTimestamp();

	control->board_tranche = shared.registry_lock->tranche;
	juries_initialise();
	renewal_initialise();
	pg_atomic_init_flag(&control->warned_of_nodes);
	pg_atomic_init_flag(&control->warned_of_queues);
	pg_atomic_init_u32(&control->backends_waiting, 0);
	memset(shared.project_seats, 0, (settings.max_queues + 1) * sizeof(ProjectSeat));
	pg_atomic_init_u64(&control->lenders_mark, 1);
	for (int i = 0; i < ROTAS; i++)
		pg_atomic_init_u32(&control->rotas[i], 0);
	for (int i = 0; i < MaxBackends; i++)
	{
		pg_atomic_init_u64(&shared.waiting_nodes[i], 0);
		pg_atomic_init_u32(&shared.waiting_anywhere[i], 0);
		pg_atomic_init_u64(&shared.lenders[i].entered, 0);
	}
	for (int i = 0; i < MAX_INSTANCES; i++)
	{
		pg_atomic_init_u32(&shared.arrivals[i].unseen, 0);
		pg_atomic_init_u32(&shared.arrivals[i].searched, 0);
		pg_atomic_init_u64(&shared.arrivals[i].search_at, 0);
	}
	for (int i = 0; i < LOCATOR_SLOTS; i++)
		pg_atomic_init_u64(&shared.locations[i], 0);
	for (int i = 0; i < LEASE_ROW_SLOTS; i++)
		pg_atomic_init_u64(&shared.lease_rows[i], 0);
}

static void
memory_start(void)
{
	LWLockPadded *locks;
	bool		  found;

	if (previous_startup_hook != NULL)
		previous_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	memory_lay_out(ShmemInitStruct(NAME, memory_lay_out(NULL), &found));
	locks = GetNamedLWLockTranche(NAME);
	shared.registry_lock = &locks[0].lock;
	shared.pool_lock = &locks[1].lock;
	shared.bookmark_lock = &locks[2].lock;
	shared.account_lock = &locks[3].lock;
	shared.roster_locks = &locks[4];
	if (!found)
		memory_initialise();
	LWLockRelease(AddinShmemInitLock);
}

void
memory_install(void)
{
	previous_request_hook = shmem_request_hook;
	shmem_request_hook = memory_request;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = memory_start;
}

bool
memory_is_present(void)
{
	return shared.control != NULL;
}

void
memory_require(void)
{
	if (!memory_is_present())
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("fairsched is not in shared_preload_libraries"),
						errhint("Add it there and restart the server.")));
}
