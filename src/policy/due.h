/*
 * due.h
 *     The work that each node was due, in one slice of time at one queue.
 *
 * docs/analytics.md defines the figures.
 */
#ifndef FAIRSCHED_DUE_H
#define FAIRSCHED_DUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What work is counted in. */
typedef enum DueMeasure
{
	DUE_BY_COST,
	DUE_BY_COUNT,
	DUE_MEASURES
} DueMeasure;

/* What a node did, or a part of it, as in the SQL type "activity".  All zeros is nothing. */
typedef struct Activity
{
	double jobs;
	double cost;
	double round_robin;
	double weight; /* 0 if it is not known */
	double timed_jobs;
	double held_seconds;
	double present_seconds;
	double weight_seconds;
	double wanting_seconds;
	double missed_jobs;
	double contested_jobs;
	double first_at; /* the ends of its presence in seconds, if it was heard */
	double last_at;
	bool   contested_known;
	bool   heard;
} Activity;

/* What all the nodes did.  All zeros is nothing. */
typedef struct DueSlice
{
	Activity total;
	double	 longest_stay;
} DueSlice;

/* A node's part in the sharing. */
typedef struct DueClaim
{
	double claim;	 /* weight, times the time that it was there */
	double work;	 /* that it did */
	double at_stake; /* of that, what others were asking for too */
	double room;	 /* what it could have taken besides */
} DueClaim;

/* The work that is due for each unit of claim. */
typedef struct DueLevel
{
	double filled;	  /* when none is due more than it could take */
	double by_weight; /* with no such cap */
} DueLevel;

/* How an account with one standing is weighed. */
typedef struct DueRule
{
	double power;
	double max_weight; /* 0 for no limit */
} DueRule;

/* What a node or an account did and was due, over several slices. */
typedef struct DueSums
{
	double work[DUE_MEASURES];
	double room[DUE_MEASURES];
	double due[DUE_MEASURES];
	double due_by_weight[DUE_MEASURES];
} DueSums;

typedef struct DuePortion
{
	double work;
	double due_by_weight;
} DuePortion;

typedef struct DueFindings
{
	bool overserved;
	bool neglected;
	bool starved;
} DueFindings;

extern void	  due_add(Activity *sum, const Activity *part);
extern void	  due_add_node(DueSlice *slice, const Activity *node);
extern double due_work(const Activity *activity, DueMeasure measure);
extern double due_weight(const Activity *node, double capacity);

extern DueClaim due_claim(const DueSlice *slice, const Activity *node, double weight, int32_t slots,
						  DueMeasure measure);
extern DueLevel due_level(DueClaim *claims, size_t count);
extern double	due_at_level(const DueClaim *claim, DueLevel level);
extern double	due_by_weight(const DueClaim *claim, DueLevel level);

extern void	  due_pool(Activity *account, DueRule rule);
extern void	  due_add_claim(DueClaim *sum, const DueClaim *member);
extern double due_of_member(const DueClaim *member, const DueClaim *members, double due);

extern DueMeasure  due_measure(const Activity *total);
extern DueFindings due_judge(double work, double due, double turn);
extern double	   due_surplus(DuePortion portion, double jobs, double turn);
extern bool		   due_is_favoured(double share, double due_by_weight, double surplus);
extern double	   due_best_served(DuePortion *portions, size_t count);

#endif
