/*
 * judge.c
 *     The analytics' findings on a node, for dues that the root has worked out again.
 */
#include "postgres.h"

#include "api/api.h"
#include "policy/due.h"

SQL_FUNCTION(cluster_judge, v1)
{
	DuePortion	portion = {.work = PG_GETARG_FLOAT8(0), .due_by_weight = PG_GETARG_FLOAT8(2)};
	double		turn = PG_GETARG_FLOAT8(4);
	DueFindings findings = due_judge(portion.work, PG_GETARG_FLOAT8(1), turn);
	Datum		values[] = {BoolGetDatum(findings.overserved), BoolGetDatum(findings.neglected),
							BoolGetDatum(findings.starved),
							Float8GetDatum(due_surplus(portion, PG_GETARG_FLOAT8(3), turn))};
	bool		nulls[4] = {0};

	return rows_single(fcinfo, values, nulls, lengthof(values));
}
