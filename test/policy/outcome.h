/*
 * outcome.h
 *     The figures of a simulated run.
 */
#ifndef FAIRSCHED_TEST_OUTCOME_H
#define FAIRSCHED_TEST_OUTCOME_H

#include "fleet.h"

/* What became of a job. */
typedef struct Job
{
	double ready_at;
	double cost;
	double seconds; /* that it takes a node of ordinary speed */
	double lent_at;
	double ended_at; /* 0 if it has not */
	int	   node;	 /* its index in the fleet, once lent */
} Job;

/* Shares are work over due, among the accounts that stay, and 0 for nobody. */
typedef enum Figure
{
	JAIN,	  /* Jain's index of those shares */
	GREEDY,	  /* the greedy nodes' share */
	WATCHED,  /* the watched nodes' */
	DONE,	  /* jobs finished */
	WAIT_P50, /* from ready to lent */
	WAIT_P99,
	WAIT_MAX,
	MAKESPAN,		/* from ready to finished, for jobs that arrived together */
	JAIN_OF_JOBS,	/* JAIN, counting jobs instead of their cost */
	JAIN_OF_OTHERS, /* JAIN without the watched nodes */
	GAIN,			/* the watched nodes' share over the others' */
	IN_PATIENCE,	/* jobs that nodes other than the greedy began within the fleet's patience */
	WITHHELD,		/* refusals with a job ready */
	FIGURES
} Figure;

typedef struct Figures
{
	double of[FIGURES];
} Figures;

/* All but WITHHELD, from the jobs that were lent. */
extern Figures outcome_of(const Fleet *fleet, const Job *jobs, int lent);

#endif
