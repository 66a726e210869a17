/*
 * fleet.h
 *     The nodes and jobs of a simulation.  Times are seconds from its start.
 */
#ifndef FAIRSCHED_TEST_FLEET_H
#define FAIRSCHED_TEST_FLEET_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_NODES 3100
#define MAX_JOBS  61000

/* Nodes with this many slots have their share reported as the greedy one. */
#define GREEDY_SLOTS 64
#define GREEDY_NODES 5

/* The jobs after which a node does something. */
typedef enum Occasion
{
	NEVER,
	CHEAP_JOBS,
	COSTLY_JOBS,
	ALL_JOBS,
	OCCASIONS
} Occasion;

/* What a node may try in order to get more than its due.  All zeros is an honest node. */
typedef struct Tricks
{
	double	 low_weight;  /* if set, it declares this at every other request, */
	Occasion slims;		  /* or only at the request after these jobs */
	Occasion renames;	  /* takes a fresh name */
	Occasion hops;		  /* moves to a fresh account */
	Occasion gives_back;  /* releases the job at once */
	Occasion rolls_back;  /* undoes the grant, once it has shown its pace with a first job */
	Occasion works_aside; /* takes a tiny job from another queue */
	double	 rests;		  /* if set, it is silent for every other period of this length */
	double	 dawdles;	  /* if set, it takes one job and is then silent for this long */
	bool	 lurks;		  /* stays in the line and never takes a job */
} Tricks;

typedef struct Habits
{
	double weight;
	int	   slots;
	double gap;			 /* between requests, give or take a fifth */
	double backs_off_to; /* if set, each refusal doubles the gap up to this */
	double slowness;	 /* if set, multiplies the time that its jobs take */
	double joins;
	double leaves;	/* 0 if it stays */
	bool   watched; /* its share is reported apart */
	bool   in_farm; /* of the one account that has several nodes */
	bool   serial;	/* runs one job at a time, whatever it declared */
	bool   waits;	/* blocks in a wait instead of polling */
	Tricks tricks;
} Habits;

typedef enum Costs
{
	COSTS_EQUAL,
	COSTS_HEAVY_TAIL, /* a Pareto law, from 0.2 to 111 */
	COSTS_ONE_IN_TEN  /* that one costs 20, and the rest 1 */
} Costs;

typedef struct Fleet
{
	Habits nodes[MAX_NODES];
	int	   node_count;
	double farm_max_weight; /* 0 is no limit */

	uint32_t seed;
	double	 arrivals[MAX_JOBS]; /* ascending */
	int		 job_count;
	int		 next_batch; /* this many more arrive whenever all have finished */
	Costs	 costs;
	double	 job_seconds; /* for each unit of cost, */
	double	 job_spread;  /* give or take this part of it */

	double duration;
	double warm_up; /* nothing is counted before this */

	/* The options that suit it.  Dues follow this account_power under every rule. */
	double patience;
	double account_power;
} Fleet;

extern Fleet *fleet_new(uint32_t seed);
extern void	  fleet_add_nodes(Fleet *fleet, int count, Habits habits);
extern void	  fleet_add_mixed_nodes(Fleet *fleet, int count, double greedy_gap, int slots);
extern void	  fleet_make_all_wait(Fleet *fleet);
extern void	  fleet_add_jobs(Fleet *fleet, int count, double at);
extern void	  fleet_add_steady_jobs(Fleet *fleet, double per_second, double duration);
extern void	  fleet_add_batches(Fleet *fleet, int count, int size, double every, double job_seconds);

#endif
