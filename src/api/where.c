/*
 * where.c
 *     Keeps a call that changes something behind the rest of its WHERE.
 *
 * The planner tests each condition as early as it can, and the cheapest first.
 * Left alone, "state = 'scheduled' AND cancel_job(job_id)" cancels every job.
 * No COST is enough to prevent that: a subquery may cost more, or become a join
 * that runs later, and a very high one has every call compiled by the JIT.  So
 * before planning, "a AND call AND b" is turned into
 *
 *     a AND b AND CASE WHEN a AND b THEN call ELSE false END
 *
 * The CASE fixes the order, and the copies before it can still use an index.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/where.h"

/* Tells the functions that write from those that are VOLATILE only because they read the present. */
#define WRITER_COST 100

static planner_hook_type previous_planner;

static bool
where_is_writer(Oid function)
{
	HeapTuple	 tuple;
	Form_pg_proc form;
	const char	*schema = NULL;

	if (function < FirstNormalObjectId)
		return false;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(tuple);
	if (form->provolatile == PROVOLATILE_VOLATILE && form->procost >= WRITER_COST)
		schema = get_namespace_name(form->pronamespace);
	ReleaseSysCache(tuple);

	return schema != NULL && strcmp(schema, "fairsched") == 0;
}

/*
 * Whether an expression writes for each row.  A subquery that does not refer to
 * the row runs only once.  The context is the subquery that is being searched.
 */
static bool
where_writes(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && where_is_writer(((FuncExpr *) node)->funcid))
		return true;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, where_writes, node, 0);
	if (IsA(node, SubLink) && context == NULL && !contain_vars_of_level(((SubLink *) node)->subselect, 1))
		return where_writes(((SubLink *) node)->testexpr, NULL);
	return expression_tree_walker(node, where_writes, context);
}

/* Appends the operands of an AND, however they are nested. */
static List *
where_flatten(List *conditions, Node *node)
{
	ListCell *cell;

	if (!is_andclause(node))
		return lappend(conditions, node);
	foreach(cell, ((BoolExpr *) node)->args)
		conditions = where_flatten(conditions, lfirst(cell));
	return conditions;
}

/* A copy of IN or EXISTS would become a join, which only repeats the test after the call. */
static bool
where_is_worth_copying(Node *condition)
{
	Node *test = is_notclause(condition) ? (Node *) get_notclausearg(condition) : condition;

	return !IsA(test, SubLink) && !contain_volatile_functions(condition);
}

static Node *
where_put_writes_last(Node *clause)
{
	List	 *tests = NIL;
	List	 *writes = NIL;
	List	 *copies = NIL;
	ListCell *cell;
	CaseWhen *when;
	CaseExpr *guarded;

	foreach(cell, where_flatten(NIL, clause))
	{
		Node *condition = lfirst(cell);

		if (where_writes(condition, NULL))
			writes = lappend(writes, condition);
		else
		{
			tests = lappend(tests, condition);
			if (where_is_worth_copying(condition))
				copies = lappend(copies, copyObject(condition));
		}
	}

	when = makeNode(CaseWhen);
	when->expr = make_ands_explicit(tests);
	when->result = make_ands_explicit(writes);
	when->location = -1;

	guarded = makeNode(CaseExpr);
	guarded->casetype = BOOLOID;
	guarded->args = list_make1(when);
	guarded->defresult = (Expr *) makeBoolConst(false, false);
	guarded->location = -1;

	return (Node *) make_ands_explicit(lappend(copies, guarded));
}

/*
 * A view has conditions and joins of its own.  As a security barrier it admits
 * only harmless conditions, so the call sees just the rows that it returns.
 */
static void
where_fence_source(const Query *query)
{
	List		  *sources = query->jointree->fromlist;
	RangeTblEntry *source;

	if (list_length(sources) != 1 || !IsA(linitial(sources), RangeTblRef))
		return;
	source = rt_fetch(linitial_node(RangeTblRef, sources)->rtindex, query->rtable);
	if (source->rtekind == RTE_SUBQUERY)
		source->security_barrier = true;
}

/* Visits every query in a statement, the innermost first. */
static bool
where_visit(Node *node, void *context)
{
	Query *query = (Query *) node;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, where_visit, context);

	query_tree_walker(query, where_visit, context, 0);
	if (query->jointree != NULL && where_writes(query->jointree->quals, NULL))
	{
		query->jointree->quals = where_put_writes_last(query->jointree->quals);
		where_fence_source(query);
	}
	if (where_writes(query->havingQual, NULL))
		query->havingQual = where_put_writes_last(query->havingQual);
	return false;
}

static PlannedStmt *
where_plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
	where_visit((Node *) query, NULL);
	return (previous_planner != NULL ? previous_planner : standard_planner)(query, text, options, parameters);
}

void
where_install(void)
{
	previous_planner = planner_hook;
	planner_hook = where_plan;
}
