/*
 * slot.c
 *     The table "free_slots".
 *
 * One number orders the table, so that a walk can jump over what an old snapshot
 * keeps.  Its high half is the project's key.  The low half puts first the slots
 * that have been given back, roughly in that order, and then the unused ones,
 * from the highest.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"

#include "store/row.h"
#include "store/scan.h"
#include "store/slot.h"
#include "store/store.h"
#include "store/table.h"

#define PLACES_PER_PROJECT (INT64CONST(1) << 32)
#define FIRST_UNUSED	   (PLACES_PER_PROJECT / 2)
#define MICROS_PER_PLACE   64

static const Column columns[] = {COLUMN(Slot, place, INT8), COLUMN(Slot, slot, INT8)};

static Table free_slots = TABLE("free_slots", Slot, columns, "free_slots_pkey");

static int64
slot_first_place(int32 project_key)
{
	return project_key * PLACES_PER_PROJECT;
}

static GapIndex
slot_gaps(int32 project_key)
{
	return GAPS_SLOTS + (uint32) project_key % GAP_SLOT_LISTS;
}

void
slot_create_all(const Project *project)
{
	Slot  slots[TABLE_INSERT_BATCH];
	int64 first_place = slot_first_place(project->project_key) + FIRST_UNUSED;

	for (int32 made = 0; made < project->max_running;)
	{
		List *batch = NIL;

		for (int i = 0; i < lengthof(slots) && made < project->max_running; i++, made++)
		{
			slots[i] = (Slot){.place = first_place + made,
							  .slot = project->first_slot + project->max_running - 1 - made};
			batch = lappend(batch, &slots[i]);
		}
		row_insert_all(&free_slots, batch);
		for (int i = 0; i < list_length(batch); i++)
			gaps_note_entry(slot_gaps(project->project_key), slots[i].place);
		list_free(batch);
	}
}

/* All but those that others are taking. */
void
slot_delete_all(int32 project_key)
{
	ScanKeyData keys[] = {
		scan_key_int8(1, BTGreaterEqualStrategyNumber, slot_first_place(project_key)),
		scan_key_int8(1, BTLessStrategyNumber, slot_first_place(project_key) + PLACES_PER_PROJECT)};
	RowScan scan;
	Slot	slot;

	store_see_latest();
	scan_begin(&scan, &free_slots, 0, keys, lengthof(keys));
	while (scan_next(&scan, &slot))
		slot_take(&slot);
	scan_end(&scan);
	store_refresh();
}

/* For slot_next(), from the first of a project's slots. */
Walk
slot_walk(int32 project_key)
{
	int64 first = slot_first_place(project_key);

	return (Walk){walk_position_at(first), first + PLACES_PER_PROJECT, .limit = 1, .skip_doomed = true};
}

/*
 * The next slot that nobody is taking, or NULL.  Of several in one place, the others are left
 * for a later walk.  At any isolation level it sees all that have been given back.
 */
Slot *
slot_next(Walk *walk, int32 project_key)
{
	List *slots;

	store_see_latest();
	/* A standby hears of no new entry, so the gaps that it found would be wrong. */
	slots = walk_rows(walk, &free_slots, 0, RecoveryInProgress() ? GAPS_NONE : slot_gaps(project_key));
	store_refresh();
	return slots == NIL ? NULL : llast(slots);
}

/* Has no lease had it yet? */
bool
slot_is_unused(const Slot *slot)
{
	return slot->place % PLACES_PER_PROJECT >= FIRST_UNUSED;
}

/* Returns false, without waiting, if another has it. */
bool
slot_take(const Slot *slot)
{
	return row_delete(&free_slots, slot, LockWaitSkip);
}

/* Does nothing for 0, or for a slot of an earlier limit. */
void
slot_give_back(int32 project_key, int64 slot)
{
	static int64   tick;
	const Project *project = slot == 0 ? NULL : project_find_by_key(project_key);
	Slot		   row = {.slot = slot};

	if (project == NULL || slot < project->first_slot)
		return;

	tick = Max(tick + 1, GetCurrentTimestamp() / MICROS_PER_PLACE);
	row.place = slot_first_place(project_key) + tick % FIRST_UNUSED;
	row_insert(&free_slots, &row);
	gaps_note_entry(slot_gaps(project_key), row.place);
}
