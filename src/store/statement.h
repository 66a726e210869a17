/*
 * statement.h
 *     Prepared SQL, for what is off the hot path.  Private to the store.
 */
#ifndef FAIRSCHED_STATEMENT_H
#define FAIRSCHED_STATEMENT_H

#include "executor/spi.h"

/* Initialise the SQL alone. */
typedef struct Statement
{
	const char *sql;
	SPIPlanPtr	plan;
} Statement;

typedef struct Argument
{
	Datum value;
	Oid	  type;
	bool  isnull;
} Argument;

extern int64 statement_run_as(Oid owner, Statement *statement, const Argument *arguments, int count);
extern int64 statement_run(Statement *statement, const Argument *arguments, int count);

#endif
