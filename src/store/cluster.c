/*
 * cluster.c
 *     What the core knows of the optional extension fairsched_cluster.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "foreign/foreign.h"

#include "store/cluster.h"
#include "store/statement.h"

/* The schema is in a cache, and the extension is not. */
bool
cluster_is_installed(void)
{
	return OidIsValid(get_namespace_oid("fairsched_cluster", true)) &&
		   OidIsValid(get_extension_oid("fairsched_cluster", true));
}

/* join_root() creates this foreign server. */
bool
cluster_is_leaf(void)
{
	return OidIsValid(get_foreign_server_oid("fairsched_root", true));
}

/* True on a leaf whose root has yet to hear of a job that finished before then. */
bool
cluster_has_unsent(TimestampTz finished_before)
{
	static Statement look = {"SELECT fairsched_cluster.has_unsent($1)"};
	Argument		 argument = {TimestampTzGetDatum(finished_before), TIMESTAMPTZOID};

	return cluster_is_leaf() && cluster_is_installed() && statement_run(&look, &argument, 1) > 0;
}

/* Starts a leaf's relay, and takes a batch of jobs back from a root's silent leaves.  Returns true if it took any. */
bool
cluster_watch(TimestampTz resumed_at)
{
	static Statement watch = {"SELECT fairsched_cluster.watch($1)"};
	Argument		 argument = {TimestampTzGetDatum(resumed_at), TIMESTAMPTZOID};

	return statement_run(&watch, &argument, 1) > 0;
}
