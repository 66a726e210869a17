/*
 * reputation.h
 *     How outcomes move a node's reputation, and how often its work is checked.
 */
#ifndef FAIRSCHED_REPUTATION_H
#define FAIRSCHED_REPUTATION_H

#define REPUTATION_START 50.0
#define REPUTATION_MAX	 100.0

typedef enum Conduct
{
	CONDUCT_SUCCESS,
	CONDUCT_FAILURE,
	CONDUCT_EXPIRY,
	CONDUCT_REJECTED,
	CONDUCT_OUTVOTED
} Conduct;

extern double reputation_after(double reputation, Conduct conduct, int others_before);
extern double reputation_check_chance(double reputation, double spot_check);

#endif
