/*
 * api.h
 *     What every SQL-callable function uses to read its arguments and return rows.
 */
#ifndef FAIRSCHED_API_H
#define FAIRSCHED_API_H

#include "access/tupdesc.h"
#include "fmgr.h"
#include "utils/uuid.h"

#include "clock.h"
#include "engine/call.h"

/*
 * A symbol's version changes whenever its arguments or columns do, and the old
 * symbol stays, so that a schema of any version can be dumped and restored.
 */
#define SQL_FUNCTION(name, version)                                          \
	extern PGDLLEXPORT Datum fairsched_##name##_##version(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(fairsched_##name##_##version);                       \
	Datum fairsched_##name##_##version(PG_FUNCTION_ARGS)

/* Only an old schema names this symbol, so the guard raises its error about the version. */
#define RETIRED_SQL_FUNCTION(name, version)                                             \
	SQL_FUNCTION(name, version)                                                         \
	{                                                                                   \
		call_use_shared_memory();                                                       \
		elog(ERROR, "function " #name "() belongs to an earlier version of fairsched"); \
	}

/* One argument of a call, with the name that errors give it. */
typedef struct Arg
{
	Datum		value;
	bool		isnull;
	const char *name;
} Arg;

#define ARG(number, name) ((Arg){PG_GETARG_DATUM(number), PG_ARGISNULL(number), (name)})

typedef struct Items
{
	Arg *items;
	int	 count;
} Items;

typedef struct Signature
{
	const char *function;
	char	  **names;
	Oid		   *types;
} Signature;

extern Signature arg_signature(FunctionCallInfo fcinfo);
extern Arg		 arg_named(FunctionCallInfo fcinfo, const char *name);

/* Except for the first, these return zero for a NULL. */
extern Arg		   arg_required(Arg arg);
extern const char *arg_name(Arg arg);
extern const char *arg_message(Arg arg);
extern const char *arg_error(Arg arg);
extern int32	   arg_count(Arg arg, int32 max);
extern int64	   arg_index(Arg arg);
extern double	   arg_number(Arg arg, double min, double max);
extern double	   arg_positive(Arg arg);
extern Duration	   arg_duration(Arg arg, double min, double max);
extern Duration	   arg_lease_duration(Arg arg);
extern Duration	   arg_wait(Arg arg);
extern TimestampTz arg_time(Arg arg);
extern Datum	   arg_document(Arg arg);
extern Datum	   arg_labels(Arg arg);
extern Items	   arg_array(Arg arg);
extern pg_uuid_t  *arg_lease_ids(Items items);

extern const char *arg_required_name(Arg arg);
extern const char *arg_begin_writing(FunctionCallInfo fcinfo, const char *function, const char *argument);

/* A setting that `reset` may name. */
typedef struct Resettable
{
	Arg	  arg;
	bool *reset;
} Resettable;

extern void arg_resets(Arg arg, const Resettable *resettable, int count);

extern void	 rows_check_columns(TupleDesc descriptor, int columns);
extern void	 rows_add(FunctionCallInfo fcinfo, Datum *values, bool *nulls, int columns);
extern Datum rows_done(FunctionCallInfo fcinfo);
extern Datum rows_single(FunctionCallInfo fcinfo, Datum *values, bool *nulls, int columns);
extern Datum rows_text(const char *text, bool *isnull);

#endif
