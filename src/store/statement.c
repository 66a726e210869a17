/*
 * statement.c
 *     Prepared SQL, for what is off the hot path.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "store/catalog.h"
#include "store/statement.h"
#include "store/store.h"

static void
statement_prepare(Statement *statement, const Argument *arguments, int count)
{
	Oid		  *types = palloc(count * sizeof(Oid));
	SPIPlanPtr plan;

	for (int i = 0; i < count; i++)
		types[i] = arguments[i].type;
	plan = SPI_prepare(statement->sql, count, types);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\": %s", statement->sql, SPI_result_code_string(SPI_result));
	statement->plan = plan;
}

static int64
statement_execute(Statement *statement, const Argument *arguments, int count)
{
	Datum *values = palloc(count * sizeof(Datum));
	char  *nulls = palloc(count);
	int	   status;
	bool   isnull;

	if (statement->plan == NULL)
		statement_prepare(statement, arguments, count);
	for (int i = 0; i < count; i++)
	{
		values[i] = arguments[i].value;
		nulls[i] = arguments[i].isnull ? 'n' : ' ';
	}

	status = SPI_execute_plan(statement->plan, values, nulls, false, 0);
	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", statement->sql, SPI_result_code_string(status));

	if (status == SPI_OK_SELECT && SPI_processed == 1 && SPI_gettypeid(SPI_tuptable->tupdesc, 1) == INT8OID)
	{
		Datum value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull);

		return isnull ? 0 : DatumGetInt64(value);
	}
	return (int64) SPI_processed;
}

/*
 * Returns the one bigint that a query selects, or else the number of rows.  Runs
 * as the extension's owner, out of reach of the caller's search_path; an error
 * restores both.  No scan may be open.
 */
int64
statement_run(Statement *statement, const Argument *arguments, int count)
{
	StoreAccess access = store_access();
	Oid			caller;
	int			security;
	int			nest_level;
	int64		result;

	store_release();
	GetUserIdAndSecContext(&caller, &security);
	SetUserIdAndSecContext(catalog_get()->owner, security | SECURITY_LOCAL_USERID_CHANGE);
	nest_level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
					  0, false);

	SPI_connect();
	result = statement_execute(statement, arguments, count);
	SPI_finish();

	AtEOXact_GUC(true, nest_level);
	SetUserIdAndSecContext(caller, security);

	/* A trigger may have called the extension meanwhile. */
	store_begin(access);
	return result;
}
