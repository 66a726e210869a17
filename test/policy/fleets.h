/*
 * fleets.h
 *     The fleets that the turn rule is tried on.
 */
#ifndef FAIRSCHED_TEST_FLEETS_H
#define FAIRSCHED_TEST_FLEETS_H

#include "simulation.h"

/* NULL past the last. */
extern const char *fleet_name(int index);

/* The result lasts until the next call, and the caller may change it. */
extern Fleet *fleet_named(const char *name);

#endif
