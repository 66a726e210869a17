/*
 * options.c
 *     The options of a queue.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "clock.h"
#include "options.h"
#include "settings.h"

#define RULE(name, kind, min, max) {#name, OPTION_##kind, min, max, offsetof(Policy, name)},
#define OTHER(name, kind)		   {#name, OPTION_##kind},

const Option options[OPTIONS] = {QUEUE_OPTIONS(RULE, OTHER)};

Strategy
options_parse_strategy(Datum name)
{
	const char *given = TextDatumGetCString(name);

	for (int i = 0; settings_strategy_names[i] != NULL; i++)
	{
		if (strcmp(given, settings_strategy_names[i]) == 0)
			return (Strategy) i;
	}
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("strategy must be balanced, weighted_round_robin or first_come")));
}

static void
options_apply(const Option *option, Datum value, Policy *policy)
{
	void *field = (char *) policy + option->offset;

	switch (option->kind)
	{
		case OPTION_COUNT:
			*(int *) field = DatumGetInt32(value);
			break;
		case OPTION_NUMBER:
			*(double *) field = DatumGetFloat8(value);
			break;
		case OPTION_DURATION:
			*(double *) field = clock_interval_seconds(DatumGetIntervalP(value));
			break;
		case OPTION_STRATEGY:
			*(Strategy *) field = options_parse_strategy(value);
			break;
		case OPTION_LABELS:
		case OPTION_JSONPATH:
			break;
	}
}

/* The settings as they are in this backend now, with a queue's own values in their place. */
Policy
options_policy(const NullableDatum *values)
{
	Policy policy = *settings_policy();

	for (int i = 0; i < OPTIONS; i++)
	{
		if (!values[i].isnull)
			options_apply(&options[i], values[i].value, &policy);
	}
	return policy;
}
