/*
 * nodes.c
 *     The SQL functions that register and manage nodes.
 */
#include "postgres.h"

#include "api/api.h"
#include "api/audit.h"
#include "engine/admin/fleet.h"
#include "policy/reputation.h"

/* Arguments 1 to 4 of register_node and alter_node. */
static Declaration
nodes_read_declaration(FunctionCallInfo fcinfo)
{
	return (Declaration){.capacity = arg_positive(ARG(1, "capacity")),
						 .max_in_flight = arg_count(ARG(2, "max_in_flight"), PG_INT32_MAX),
						 .labels = arg_labels(ARG(3, "labels")),
						 .account = arg_name(ARG(4, "account"))};
}

SQL_FUNCTION(register_node, v1)
{
	Declaration declaration = nodes_read_declaration(fcinfo);

	fleet_register(arg_begin_writing(fcinfo, "register_node()", "node_id"), declaration);
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(unregister_node, v1)
{
	fleet_unregister(arg_begin_writing(fcinfo, "unregister_node()", "node_id"));
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(drain_node, v1)
{
	fleet_drain(arg_begin_writing(fcinfo, "drain_node()", "node_id"));
	call_end();
	PG_RETURN_VOID();
}

SQL_FUNCTION(alter_node, v1)
{
	const char *node_id = arg_begin_writing(fcinfo, "alter_node()", "node_id");
	Override	override = {.set = nodes_read_declaration(fcinfo),
							.set_reputation = !PG_ARGISNULL(5),
							.reputation = arg_number(ARG(5, "reputation"), 0, REPUTATION_MAX)};
	bool		reset_reputation = false;
	Resettable	resettable[] = {{ARG(1, "capacity"), &override.reset_capacity},
								{ARG(2, "max_in_flight"), &override.reset_max_in_flight},
								{ARG(3, "labels"), &override.reset_labels},
								{ARG(4, "account"), &override.reset_account},
								{ARG(5, "reputation"), &reset_reputation}};

	arg_resets(ARG(6, "reset"), resettable, lengthof(resettable));
	if (reset_reputation)
	{
		override.set_reputation = true;
		override.reputation = REPUTATION_START;
	}
	fleet_override(node_id, &override);
	return audit_end_call(fcinfo, node_id, NULL);
}

SQL_FUNCTION(disable_node, v1)
{
	const char *node_id = arg_begin_writing(fcinfo, "disable_node()", "node_id");

	fleet_disable(node_id, arg_message(ARG(1, "reason")),
				  DatumGetBool(arg_required(ARG(2, "revoke_leases")).value));
	return audit_end_call(fcinfo, node_id, NULL);
}

SQL_FUNCTION(enable_node, v1)
{
	const char *node_id = arg_begin_writing(fcinfo, "enable_node()", "node_id");

	fleet_enable(node_id);
	return audit_end_call(fcinfo, node_id, NULL);
}

SQL_FUNCTION(remove_node, v1)
{
	const char *node_id = arg_begin_writing(fcinfo, "remove_node()", "node_id");

	fleet_remove(node_id);
	return audit_end_call(fcinfo, node_id, NULL);
}
