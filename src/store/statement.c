/*
 * statement.c
 *     Prepared SQL, for what is off the hot path.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/catalog.h"
#include "store/statement.h"
#include "store/store.h"
#include "store/usercode.h"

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
 * as this role, which owns the tables that it uses, and out of reach of the
 * caller's search_path.  No scan may be open.
 *
 * The call's own triggers fire first, so that all see its changes in order.
 */
int64
statement_run_as(Oid owner, Statement *statement, const Argument *arguments, int count)
{
	StoreCall call = store_suspend();
	Identity  caller = usercode_become(owner, call.access == STORE_UNATTENDED);
	int64	  result;

	SPI_connect();
	result = statement_execute(statement, arguments, count);
	SPI_finish();

	usercode_revert(caller);
	store_resume(call);
	return result;
}

/* For a statement that may use any of the tables. */
int64
statement_run(Statement *statement, const Argument *arguments, int count)
{
	return statement_run_as(catalog_common_owner(), statement, arguments, count);
}
