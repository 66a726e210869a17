/*
 * simulation.h
 *     A fleet of nodes asking one queue for work, in simulated time.
 */
#ifndef FAIRSCHED_TEST_SIMULATION_H
#define FAIRSCHED_TEST_SIMULATION_H

#include "policy/policy.h"

#define MAX_NODES 3100
#define MAX_JOBS  61000

/* Nodes with this many slots have their share reported as the greedy one. */
#define GREEDY_SLOTS 64

typedef struct Habits
{
	double weight;
	int	   slots;
	double gap;			 /* between requests, give or take a fifth */
	double backs_off_to; /* if set, each refusal doubles the gap up to this */
	double joins;
	double leaves;	/* 0 if it stays */
	bool   watched; /* its share is reported apart */
	bool   serial;	/* runs one job at a time, whatever it declared */
	bool   renames; /* takes a fresh name after each grant */
	bool   waits;	/* blocks in a wait instead of polling */
} Habits;

/* Times are seconds from the start of the run. */
typedef struct Fleet
{
	Habits nodes[MAX_NODES];
	int	   node_count;
	double arrivals[MAX_JOBS]; /* ascending */
	int	   job_count;
	double duration;
	double warm_up;		/* nothing is counted before this */
	double job_seconds; /* for each unit of cost, give or take a half */
	bool   heavy_tail;	/* costs follow a Pareto law instead of being 1 */
} Fleet;

/* Shares are work per weight over the fleet's, among the nodes that stay. */
typedef enum Figure
{
	JAIN,	  /* Jain's index of cost per weight */
	GREEDY,	  /* their share; 0 if there are none */
	WATCHED,  /* likewise */
	STARVED,  /* nodes that got nothing */
	DONE,	  /* jobs finished */
	WAIT_P50, /* from ready to leased */
	WAIT_P99,
	JAIN_OF_JOBS, /* Jain's index of jobs per weight */
	WITHHELD,	  /* refusals with a job ready */
	FIGURES
} Figure;

typedef struct Figures
{
	double of[FIGURES];
} Figures;

extern Figures simulate(const Fleet *fleet, const Policy *policy, uint32_t seed);

#endif
