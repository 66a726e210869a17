/*
 * scenarios.h
 *     The fleets that the turn rule is tried on.
 */
#ifndef FAIRSCHED_TEST_SCENARIOS_H
#define FAIRSCHED_TEST_SCENARIOS_H

#include "fleet.h"

/* NULL past the last. */
extern const char *scenario_name(int index);

/* The result lasts until the next fleet is made, and the caller may change it. */
extern Fleet *scenario_named(const char *name, uint32_t seed);

#endif
