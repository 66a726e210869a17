/*
 * policy.h
 *     The settings of one queue: its own options, or else the server's.
 *
 * The policy is plain C.  It includes no PostgreSQL header, allocates nothing,
 * reads no clock and stores no pointer, so its structures can live in shared
 * memory and its rules can be tested without a server.  Times and durations
 * are seconds, on any clock that the caller uses consistently.
 */
#ifndef FAIRSCHED_POLICY_H
#define FAIRSCHED_POLICY_H

#include <stdbool.h>
#include <stdint.h>

typedef enum Strategy
{
	STRATEGY_BALANCED,
	STRATEGY_WEIGHTED_ROUND_ROBIN,
	STRATEGY_FIRST_COME
} Strategy;

typedef struct Policy
{
	/* Which node gets a job. */
	Strategy strategy;
	double	 half_life; /* positive */
	double	 reputation_influence;
	double	 min_weight; /* positive */
	double	 max_weight;
	double	 cooldown;
	double	 max_hold;
	double	 max_share; /* 1 turns the limit off */
	double	 patience;
	double	 account_power;
	double	 offline_after;

	/* What becomes of a job. */
	double priority_step;
	double lease_duration;
	double max_runtime;
	int	   max_attempts;
	int	   max_expiries;
	double retry_backoff;
	int	   quorum;
	double spot_check;
	double tolerance;
	double backup_after; /* 0 turns backups off */

	/* What becomes of a node that fails. */
	int	   quarantine_after; /* 0 turns quarantine off */
	double quarantine_time;
} Policy;

#endif
