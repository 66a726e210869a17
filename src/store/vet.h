/*
 * vet.h
 *     Refuses what the executor would do for a table and the store cannot.
 */
#ifndef FAIRSCHED_VET_H
#define FAIRSCHED_VET_H

#include "nodes/nodes.h"
#include "utils/relcache.h"

extern void vet_new_object(Oid class_id, Oid object_id);
extern void vet_table(Relation relation);
extern void vet_write(Relation relation, CmdType command);

#endif
