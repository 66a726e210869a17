/*
 * caution.h
 *     What earlier failures keep from a node.
 */
#ifndef FAIRSCHED_CAUTION_H
#define FAIRSCHED_CAUTION_H

#include "engine/leasing/gate.h"
#include "store/lease.h"

extern Gate	  caution_check(const Taker *taker, const Project *project);
extern double caution_share(const Taker *taker, const Project *project);
extern void	  caution_note_lease(const Lease *lease);

#endif
