/*
 * accounts.c
 *     The SQL functions that manage accounts.
 */
#include "postgres.h"

#include "api/api.h"
#include "api/audit.h"
#include "engine/admin/accounts.h"

#define LEAST_MAX_WEIGHT	0.001
#define GREATEST_MAX_WEIGHT 1e9

SQL_FUNCTION(alter_account, v1)
{
	const char	 *account = arg_begin_writing(fcinfo, "alter_account()", "account");
	AccountLimits limits = {.max_nodes = arg_count(ARG(1, "max_nodes"), PG_INT32_MAX),
							.max_weight =
								arg_number(ARG(2, "max_weight"), LEAST_MAX_WEIGHT, GREATEST_MAX_WEIGHT)};
	Resettable	  resettable[] = {{ARG(1, "max_nodes"), &limits.reset_max_nodes},
								  {ARG(2, "max_weight"), &limits.reset_max_weight}};

	arg_resets(ARG(3, "reset"), resettable, lengthof(resettable));
	accounts_alter(account, &limits);
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(disable_account, v1)
{
	const char *account = arg_begin_writing(fcinfo, "disable_account()", "account");

	accounts_disable(account, arg_message(ARG(1, "reason")),
					 DatumGetBool(arg_required(ARG(2, "revoke_leases")).value));
	return audit_end_call(fcinfo, NULL, NULL);
}

SQL_FUNCTION(enable_account, v1)
{
	accounts_enable(arg_begin_writing(fcinfo, "enable_account()", "account"));
	return audit_end_call(fcinfo, NULL, NULL);
}
