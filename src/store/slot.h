/*
 * slot.h
 *     The table "free_slots".
 */
#ifndef FAIRSCHED_SLOT_H
#define FAIRSCHED_SLOT_H

#include "store/project.h"
#include "store/walk.h"

/* The right to one open lease, in a project that has max_running. */
typedef struct Slot
{
	ItemPointerData tid;
	int64			place;
	int64			slot;
} Slot;

extern void	 slot_create_all(const Project *project);
extern void	 slot_delete_all(int32 project_key);
extern Walk	 slot_walk(int32 project_key);
extern Slot *slot_next(Walk *walk, int32 project_key);
extern bool	 slot_is_unused(const Slot *slot);
extern bool	 slot_take(const Slot *slot);
extern void	 slot_give_back(int32 project_key, int64 slot);

#endif
