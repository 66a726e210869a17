/*
 * settings.c
 *     The fairsched.* configuration parameters.
 *
 * What shapes the lines is one per server, since all backends share them.  The
 * rest is read by whichever backend acts on it, so a superuser may also set it
 * for a database.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "bounds.h"
#include "settings.h"

#define SECOND	1000
#define MINUTE	(60 * SECOND)
#define HOUR	(60 * MINUTE)
#define DAY		(24 * HOUR)
#define CENTURY (36500.0 * DAY)

typedef struct IntSetting
{
	const char *name;
	const char *description;
	int		   *value;
	int			initial;
	int			min;
	int			max;
	GucContext	context;
	int			unit;
} IntSetting;

typedef struct RealSetting
{
	const char *name;
	const char *description;
	double	   *value;
	double		initial;
	double		min;
	double		max;
	GucContext	context;
	int			unit;
} RealSetting;

Settings settings;

static bool policy_is_current;

const char *const settings_strategy_names[] = {"balanced", "weighted_round_robin", "first_come", NULL};

static const struct config_enum_entry strategies[] = {
	{"balanced", STRATEGY_BALANCED, false},
	{"weighted_round_robin", STRATEGY_WEIGHTED_ROUND_ROBIN, false},
	{"first_come", STRATEGY_FIRST_COME, false},
	{NULL, 0, false},
};

/* clang-format off */
static const IntSetting int_settings[] = {
	{"fairsched.cooldown", "Time for which a node's last job counts double in its standing.",
	 &settings.cooldown, SECOND, 0, DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.max_hold", "Longest time that a job is held for a node that is owed it.",
	 &settings.max_hold, 30 * SECOND, 0, DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.patience", "Time that a job may wait for a busy node that is owed it.",
	 &settings.patience, 0, 0, DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.offline_after", "Silence after which a node counts as gone.",
	 &settings.offline_after, 5 * MINUTE, 1, 7 * DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.max_declared_slots", "Highest max_in_flight that a node may declare.",
	 &settings.max_declared_slots, 1024, 1, INT_MAX, PGC_SUSET, 0},
	{"fairsched.max_account_nodes", "Most nodes in an account that has no limit of its own; 0 turns the limit off.",
	 &settings.max_account_nodes, 0, 0, INT_MAX, PGC_SUSET, 0},
	{"fairsched.quarantine_after", "Failures or expiries in a row that quarantine a node; 0 turns quarantine off.",
	 &settings.quarantine_after, 5, 0, INT_MAX, PGC_SIGHUP, 0},
	{"fairsched.quarantine_time", "Length of a node's first quarantine; each further one doubles.",
	 &settings.quarantine_time, MINUTE, 0, 7 * DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.lease_duration", "Time that a lease lasts without a heartbeat.",
	 &settings.lease_duration, 30 * SECOND, 1, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"fairsched.max_attempts", "Failures after which a job fails for good.",
	 &settings.max_attempts, 5, 1, INT_MAX, PGC_SUSET, 0},
	{"fairsched.max_expiries", "Expired leases after which a job fails for good.",
	 &settings.max_expiries, 25, 1, INT_MAX, PGC_SUSET, 0},
	{"fairsched.retry_backoff", "Delay before a failed job's first retry; each further one doubles.",
	 &settings.retry_backoff, SECOND, 0, DAY, PGC_SUSET, GUC_UNIT_MS},
	{"fairsched.priority_step", "Head start that one point of priority gives a job.",
	 &settings.priority_step, MINUTE, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"fairsched.max_wait", "Longest time that a request for work may block.",
	 &settings.max_wait, 2 * SECOND, 0, HOUR, PGC_SUSET, GUC_UNIT_MS},
	{"fairsched.max_payload_size", "Largest payload or result.",
	 &settings.max_payload_size, 1024 * 1024, 16, 256 * 1024 * 1024, PGC_SUSET, GUC_UNIT_BYTE},
	{"fairsched.sweep_interval", "Time between passes of the sweeper; 0 stops all background writes.",
	 &settings.sweep_interval, SECOND, 0, DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.outage_grace", "Time that open leases get after a restart, promotion, restore or pause.",
	 &settings.outage_grace, MINUTE, 0, 7 * DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.relay_interval", "On a leaf, the time between rounds of the relay.",
	 &settings.relay_interval, 50, 1, 10 * SECOND, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.leaf_timeout", "On a root, the silence after which a leaf's jobs are taken back.",
	 &settings.leaf_timeout, MINUTE, 1, 7 * DAY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.max_nodes", "Nodes that shared memory has room for, counted once for each queue that they ask.",
	 &settings.max_nodes, 500000, 1, 50000000, PGC_POSTMASTER, 0},
	{"fairsched.max_queues", "Queues that shared memory has room for, in all databases together.",
	 &settings.max_queues, 1024, 1, 65536, PGC_POSTMASTER, 0},
	{"fairsched.max_projects", "Projects that shared memory has room for, counted once for each queue where they have jobs.",
	 &settings.max_projects, 32768, 1, 10000000, PGC_POSTMASTER, 0},
};

/* Durations that may exceed 24 days do not fit an integer. */
static const RealSetting real_settings[] = {
	{"fairsched.half_life", "Time in which a node's recent work counts half as much.",
	 &settings.half_life, HOUR, 1, CENTURY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.reputation_influence", "Fraction of its weight that a node can gain or lose by reputation.",
	 &settings.reputation_influence, 0.25, 0, 1, PGC_SIGHUP, 0},
	{"fairsched.min_weight", "Lowest weight of a node.",
	 &settings.min_weight, 0.25, 0.001, 1e6, PGC_SIGHUP, 0},
	{"fairsched.max_weight", "Highest weight of a node.",
	 &settings.max_weight, 16, 0.001, 1e6, PGC_SIGHUP, 0},
	{"fairsched.max_account_weight", "Highest weight of an account that has no limit of its own; 0 turns the limit off.",
	 &settings.max_account_weight, 0, 0, 1e9, PGC_SIGHUP, 0},
	{"fairsched.max_share", "Largest share of a queue's recent load for one node; 1 turns the limit off.",
	 &settings.max_share, 1, 1e-6, 1, PGC_SIGHUP, 0},
	{"fairsched.account_power", "Power to which the weight of an account's nodes is raised; 0 gives every account the same.",
	 &settings.account_power, 1, 0, 1, PGC_SIGHUP, 0},
	{"fairsched.max_declared_capacity", "Highest capacity that a node may declare.",
	 &settings.max_declared_capacity, 16, 0.001, 1e9, PGC_SUSET, 0},
	{"fairsched.max_runtime", "Longest time that heartbeats can keep a lease.",
	 &settings.max_runtime, DAY, 1, CENTURY, PGC_SUSET, GUC_UNIT_MS},
	{"fairsched.backup_after", "Multiple of its usual time after which a job is lent to a second node; 0 turns backups off.",
	 &settings.backup_after, 0, 0, LIMIT_BACKUP_AFTER, PGC_SIGHUP, 0},
	{"fairsched.retention", "Time that finished jobs, assignments and events are kept; -1 keeps them for ever.",
	 &settings.retention, 7.0 * DAY, -1, CENTURY, PGC_SIGHUP, GUC_UNIT_MS},
	{"fairsched.usage_retention", "Time that node_usage is kept; -1 keeps it for ever.",
	 &settings.usage_retention, 400.0 * DAY, -1, CENTURY, PGC_SIGHUP, GUC_UNIT_MS},
};
/* clang-format on */

/* A hook runs before the new value is stored. */
static void
settings_assign_int(int value, void *extra)
{
	policy_is_current = false;
}

static void
settings_assign_real(double value, void *extra)
{
	policy_is_current = false;
}

void
settings_define(void)
{
	for (const IntSetting *s = int_settings; s < int_settings + lengthof(int_settings); s++)
	{
		if (s->context != PGC_POSTMASTER || process_shared_preload_libraries_in_progress)
			DefineCustomIntVariable(s->name, s->description, NULL, s->value, s->initial, s->min, s->max,
									s->context, s->unit, NULL, settings_assign_int, NULL);
	}
	for (const RealSetting *s = real_settings; s < real_settings + lengthof(real_settings); s++)
		DefineCustomRealVariable(s->name, s->description, NULL, s->value, s->initial, s->min, s->max,
								 s->context, s->unit, NULL, settings_assign_real, NULL);

	DefineCustomEnumVariable("fairsched.strategy", "How scarce jobs are shared among nodes.", NULL,
							 &settings.strategy, STRATEGY_BALANCED, strategies, PGC_SIGHUP, 0, NULL,
							 settings_assign_int, NULL);
	DefineCustomBoolVariable("fairsched.require_approval", "Lends nothing to a new node until it is enabled.",
							 NULL, &settings.require_approval, false, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable("fairsched.log_assignments", "Writes every grant to the server log.", NULL,
							 &settings.log_assignments, false, PGC_SUSET, 0, NULL, NULL, NULL);

	if (process_shared_preload_libraries_in_progress)
		MarkGUCPrefixReserved("fairsched");
}

/* For what concerns no queue, such as a node's weight.  A queue has a policy of its own. */
const Policy *
settings_policy(void)
{
	static Policy policy;

	if (policy_is_current)
		return &policy;
	policy_is_current = true;

	policy.strategy = (Strategy) settings.strategy;
	policy.half_life = settings.half_life / SECOND;
	policy.reputation_influence = settings.reputation_influence;
	policy.min_weight = settings.min_weight;
	policy.max_weight = settings.max_weight;
	policy.cooldown = (double) settings.cooldown / SECOND;
	policy.max_hold = (double) settings.max_hold / SECOND;
	policy.max_share = settings.max_share;
	policy.offline_after = (double) settings.offline_after / SECOND;
	policy.patience = (double) settings.patience / SECOND;
	policy.account_power = settings.account_power;
	policy.priority_step = (double) settings.priority_step / SECOND;
	policy.lease_duration = (double) settings.lease_duration / SECOND;
	policy.max_runtime = settings.max_runtime / SECOND;
	policy.max_attempts = settings.max_attempts;
	policy.max_expiries = settings.max_expiries;
	policy.quorum = 1;
	policy.backup_after = settings.backup_after;
	policy.retry_backoff = (double) settings.retry_backoff / SECOND;
	policy.quarantine_after = settings.quarantine_after;
	policy.quarantine_time = (double) settings.quarantine_time / SECOND;
	return &policy;
}
