/*
 * simulation.h
 *     A fleet of nodes asking one queue for work, in simulated time.
 */
#ifndef FAIRSCHED_TEST_SIMULATION_H
#define FAIRSCHED_TEST_SIMULATION_H

#include "outcome.h"

typedef enum Rule
{
	FIRST_COME,
	ROUND_ROBIN,
	DEFAULT, /* balanced, with no option set */
	TUNED	 /* balanced, with the fleet's patience and account_power */
} Rule;

extern const char *rule_name(Rule rule);
extern Figures	   simulate(const Fleet *fleet, Rule rule);

#endif
