/*
 * caution.h
 *     What earlier failures keep from a node.
 */
#ifndef FAIRSCHED_CAUTION_H
#define FAIRSCHED_CAUTION_H

#include "engine/leasing/bar.h"
#include "store/lease.h"
#include "store/project.h"

extern bool	  caution_allows(const Taker *taker, const Project *project, const char **detail);
extern double caution_share(const Taker *taker, const Project *project);
extern void	  caution_note_lease(const Lease *lease);

#endif
