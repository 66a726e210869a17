/*
 * settings.h
 *     The fairsched.* configuration parameters.  Durations are in milliseconds.
 */
#ifndef FAIRSCHED_SETTINGS_H
#define FAIRSCHED_SETTINGS_H

#include "policy/policy.h"

typedef struct Settings
{
	int	   strategy;
	double half_life;
	double reputation_influence;
	double min_weight;
	double max_weight;
	int	   cooldown;
	int	   max_hold;
	double max_share;
	int	   patience;
	double account_power;
	int	   offline_after;

	bool   require_approval;
	double max_declared_capacity;
	int	   max_declared_slots;
	int	   max_account_nodes;  /* 0: no limit */
	double max_account_weight; /* likewise */
	int	   quarantine_after;
	int	   quarantine_time;

	int	   lease_duration;
	double max_runtime;
	double backup_after;
	int	   max_attempts;
	int	   max_expiries;
	int	   retry_backoff;
	int	   priority_step;
	int	   max_wait;
	int	   relay_interval;
	int	   leaf_timeout;
	int	   max_payload_size;
	bool   log_assignments;

	int	   sweep_interval;
	int	   outage_grace;
	double retention;
	double usage_retention;

	int max_nodes;
	int max_queues;
	int max_projects;
} Settings;

extern Settings			 settings;
extern const char *const settings_strategy_names[];

extern void			 settings_define(void);
extern const Policy *settings_policy(void);

#endif
