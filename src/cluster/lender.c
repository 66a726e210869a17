/*
 * lender.c
 *     The root's part in a loan: lends jobs to a leaf, and takes its word on them.
 *
 * One leaf speaks for many nodes, so nothing here waits for a submitter's transaction.
 * A lease or a job that is locked is answered as busy, and the leaf sends it again.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "cluster/wire.h"
#include "engine/dependencies/inputs.h"
#include "engine/leasing/lend.h"
#include "engine/leasing/printed.h"
#include "engine/leasing/request.h"
#include "engine/leasing/rotation.h"
#include "engine/nodes.h"
#include "engine/settling/claim.h"
#include "engine/settling/reply.h"
#include "store/store.h"

/* One answer to a leaf, at one queue. */
#define LOAN_BATCH		 2000
#define LOAN_BATCH_BYTES (16 * 1024 * 1024)

/* Otherwise it would stay first in its queue, and spoil every answer to every leaf. */
static void
lender_fail_too_large(const Lease *lease)
{
	Reply reply = {lease->lease_id, .error = "its payload or inputs are too large to pass between servers"};
	Job	  job;

	if (job_find(lease->job_id, &job) && job_lock(&job, LockWaitSkip))
	{
		job.claims = CLAIM_UPHELD;
		job_update(&job);
		store_refresh();
	}
	reply_end_for_leaf(lease->node_key, &reply, 1, OUTCOME_FAILED);
	store_refresh();
}

/* Whatever the job leaves to its queue or to the settings is fixed here, so that every leaf treats it alike. */
static void
lender_return_loan(FunctionCallInfo fcinfo, const LeafAsk *leaf, const LeasedJob *leased,
				   const Policy *policy)
{
	const Job  *job = leased->job;
	Datum		inputs = leaf->has_inputs ? inputs_of_job(job) : (Datum) 0;
	Checkpoint *saved = checkpoint_of_lease(&leased->lease);
	WireRow		row;

	if (leaf->has_too_large && printed_size(job->payload) + printed_size(inputs) > PRINTED_MAX_BYTES)
	{
		lender_fail_too_large(&leased->lease);
		return;
	}
	if (leaf->has_too_large && saved != NULL && printed_size(saved->checkpoint) > PRINTED_MAX_BYTES)
		saved = NULL;

	wire_set(&row, LOAN_LEASE_ID, UUIDPGetDatum(&leased->lease.lease_id));
	wire_set(&row, LOAN_JOB_ID, Int64GetDatum(job->job_id));
	wire_set_text(&row, LOAN_QUEUE, job->queue);
	wire_set_text(&row, LOAN_PROJECT, job->project);
	wire_set(&row, LOAN_PAYLOAD, job->payload);
	wire_set(&row, LOAN_COST, job->cost == 1 ? (Datum) 0 : Float8GetDatum(job->cost));
	wire_set(&row, LOAN_PRIORITY, Int32GetDatum(job->priority));
	wire_set(&row, LOAN_PLACE, Int64GetDatum(job->place));
	wire_set(&row, LOAN_SUBMITTED_AT, Int64GetDatum(job->submitted_at));
	wire_set_text(&row, LOAN_STREAM, job->stream);
	wire_set(&row, LOAN_STREAM_INDEX, Int64GetDatum(job->stream != NULL ? job->stream_index : 0));
	wire_set(&row, LOAN_QUORUM, Int32GetDatum(job->quorum));
	wire_set(&row, LOAN_MAX_ATTEMPTS,
			 Int32GetDatum(job->max_attempts ? job->max_attempts : policy->max_attempts));
	wire_set(&row, LOAN_ATTEMPTS, Int32GetDatum(job->attempts));
	wire_set(&row, LOAN_FAILURES, Int32GetDatum(job->failures));
	wire_set(&row, LOAN_EXPIRIES, Int32GetDatum(job->expiries));
	wire_set(&row, LOAN_REJECTIONS, Int32GetDatum(job->rejections));
	wire_set(&row, LOAN_LEASE_DURATION,
			 Int64GetDatum(job->lease_duration ? job->lease_duration : clock_micros(policy->lease_duration)));
	wire_set(&row, LOAN_MAX_RUNTIME, Int64GetDatum(job->max_runtime));
	wire_set(&row, LOAN_EXPIRES_AT, Int64GetDatum(job->expires_at));
	wire_set(&row, LOAN_INPUTS, inputs);
	wire_set_checkpoint(&row, LOAN_SAVED, saved);
	rows_add(fcinfo, row.values, row.nulls, LOAN_FIELDS);
}

static List *
lender_read_names(Arg arg)
{
	Items items = arg_array(arg);
	List *names = NIL;

	for (int i = 0; i < items.count; i++)
		names = lappend(names, (void *) arg_required_name(items.items[i]));
	return names;
}

/*
 * A request that ends at a job which the leaf may not have, such as another copy of one that
 * it has just taken, puts it out of the line.  So it asks until it is refused outright.
 */
SQL_FUNCTION(cluster_lend_jobs, v1)
{
	const char *name = arg_required_name(ARG(1, "queue"));
	LeafAsk		leaf = {.wanted = arg_count(arg_required(ARG(2, "wanted")), PG_INT32_MAX),
						.weight = arg_number(arg_required(ARG(3, "weight")), 1e-6, 1e12),
						.accounts = arg_count(arg_required(ARG(4, "accounts")), PG_INT32_MAX),
						.shunned = lender_read_names(ARG(5, "shunned")),
						.bytes_left = LOAN_BATCH_BYTES};
	Request		request = {.node_id = arg_required_name(ARG(0, "node_id")),
						   .max_jobs = LOAN_BATCH,
						   .queues = list_make1((void *) name),
						   .leaf = &leaf};
	Queue	   *queue;

	call_begin_writing("lend_jobs()");
	queue = queue_find(name);
	while (queue != NULL && request.max_jobs > 0 && leaf.wanted > 0 && leaf.bytes_left > 0)
	{
		List	 *leased = request_lease(&request);
		ListCell *cell;

		if (leased == NIL)
			break;
		store_refresh();
		foreach(cell, leased)
			lender_return_loan(fcinfo, &leaf, lfirst(cell), &queue->policy);
		request.max_jobs -= list_length(leased);
	}
	call_end();
	return rows_done(fcinfo);
}

SQL_FUNCTION(cluster_lively_queues, v1)
{
	List	 *queues;
	ListCell *cell;

	call_begin_writing("lively_queues()");
	queues = rotation_list_lively(false, GetCurrentTimestamp());
	foreach(cell, queues)
	{
		Datum name = CStringGetTextDatum(((const Queue *) lfirst(cell))->queue);
		bool  isnull = false;

		rows_add(fcinfo, &name, &isnull, 1);
	}
	call_end();
	return rows_done(fcinfo);
}

/* Names a lease that was not ended as the leaf asked.  Unless it is busy, it had ended already. */
static void
lender_return_refusal(FunctionCallInfo fcinfo, const pg_uuid_t *lease_id, bool busy)
{
	Datum values[] = {UUIDPGetDatum(lease_id), BoolGetDatum(busy)};
	bool  nulls[2] = {0};

	rows_add(fcinfo, values, nulls, lengthof(values));
}

static void
lender_end_leases(FunctionCallInfo fcinfo, const NodeRow *leaf, Reply *replies, int count, Outcome outcome)
{
	if (count > 0)
		reply_end_for_leaf(leaf->node_key, replies, count, outcome);
	for (int i = 0; i < count; i++)
	{
		if (!replies[i].accepted)
			lender_return_refusal(fcinfo, &replies[i].lease_id, replies[i].busy);
	}
}

/* At least a microsecond, since zero means that the time is not known. */
static Duration
lender_worked(Arg seconds)
{
	return Max(clock_micros(arg_number(seconds, 0, 1e12)), 1);
}

SQL_FUNCTION(cluster_take_results, v1)
{
	const char *node_id = arg_required_name(ARG(0, "node_id"));
	Items		items = arg_array(ARG(1, "lease_ids"));
	Items		results = arg_array(ARG(2, "results"));
	Items		seconds = arg_array(ARG(3, "seconds"));
	pg_uuid_t  *lease_ids = arg_lease_ids(items);
	Reply	   *replies = palloc(items.count * sizeof(Reply));

	if (results.count != items.count || seconds.count != items.count)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("lease_ids, results and seconds must be equally long")));

	/* The leaf has checked the size, and to refuse one result would hold up all the others. */
	for (int i = 0; i < items.count; i++)
		replies[i] = (Reply){lease_ids[i], results.items[i].isnull ? (Datum) 0 : results.items[i].value,
							 .worked = lender_worked(seconds.items[i])};

	call_begin_writing("take_results()");
	lender_end_leases(fcinfo, nodes_fetch(node_id), replies, items.count, OUTCOME_COMPLETED);
	call_end();
	return rows_done(fcinfo);
}

static void
lender_note_checkpoint(Lease *lease, const WireRow *report)
{
	Checkpoint *stored = checkpoint_of_lease(lease);
	Checkpoint	row = {.job_id = lease->job_id, .assignment_id = lease->assignment_id};

	if (!wire_checkpoint(report, REPORT_SAVED, stored != NULL ? stored : &row))
		return;
	if (stored != NULL)
	{
		checkpoint_update(stored);
		return;
	}
	checkpoint_insert(&row);
	lease->has_checkpoint = true;
	if (!lease_update(lease))
		elog(ERROR, "could not update a lease that is locked");
}

/*
 * The leaf counts on from the numbers that it was lent, so its own replace them, however
 * often they come.  A failure is final, and ending the lease will count it once more.
 * Returns false if the job is locked.
 */
static bool
lender_note_setbacks(const Lease *lease, const WireRow *report, bool failed)
{
	Job job;

	if (report->nulls[REPORT_ATTEMPTS] && !failed)
		return true;
	if (!job_find(lease->job_id, &job) || !job_lock(&job, LockWaitSkip))
		return false;

	job.attempts = Max(job.attempts, DatumGetInt32(report->values[REPORT_ATTEMPTS]) - failed);
	job.failures = Max(job.failures, DatumGetInt32(report->values[REPORT_FAILURES]) - failed);
	job.expiries = Max(job.expiries, DatumGetInt32(report->values[REPORT_EXPIRIES]));
	job.error = wire_text(report, REPORT_ERROR);
	if (failed)
		job.claims = CLAIM_UPHELD;
	job_update(&job);
	return true;
}

/* Applies a report to the job.  Returns false if it must be sent again. */
static bool
lender_note(const NodeRow *leaf, const Reply *reply, const WireRow *report, bool failed)
{
	Lease *lease = lease_find(&reply->lease_id);

	if (lease == NULL || lease->node_key != leaf->node_key)
		return true;
	if (!lease_try_lock(lease) || !lender_note_setbacks(lease, report, failed))
		return false;
	lender_note_checkpoint(lease, report);
	store_refresh();
	return true;
}

/* A report's outcome is "failed", "released", or NULL if the leaf keeps the job. */
SQL_FUNCTION(cluster_take_reports, v1)
{
	const char *node_id = arg_required_name(ARG(0, "node_id"));
	Items		reports = arg_array(ARG(1, "reports"));
	Reply	   *failures = palloc(reports.count * sizeof(Reply));
	Reply	   *releases = palloc(reports.count * sizeof(Reply));
	int			failed = 0;
	int			released = 0;
	NodeRow	   *leaf;

	call_begin_writing("take_reports()");
	leaf = nodes_fetch(node_id);
	nodes_lock(leaf);
	for (int i = 0; i < reports.count; i++)
	{
		WireRow		report;
		const char *outcome;
		bool		fails;
		Reply		reply;

		CHECK_FOR_INTERRUPTS();
		wire_deform(arg_required(reports.items[i]).value, REPORT_FIELDS, &report);
		outcome = wire_text(&report, REPORT_OUTCOME);
		fails = outcome != NULL && strcmp(outcome, lease_outcome_names[OUTCOME_FAILED]) == 0;
		reply = (Reply){*DatumGetUUIDP(arg_required(wire_arg(&report, REPORT_LEASE_ID, "lease_id")).value),
						.error = arg_error(wire_arg(&report, REPORT_ERROR, "error")),
						.worked = lender_worked(wire_arg(&report, REPORT_SECONDS, "seconds"))};

		if (!lender_note(leaf, &reply, &report, fails))
			lender_return_refusal(fcinfo, &reply.lease_id, true);
		else if (fails)
			failures[failed++] = reply;
		else if (outcome != NULL)
			releases[released++] = reply;
	}
	lender_end_leases(fcinfo, leaf, failures, failed, OUTCOME_FAILED);
	lender_end_leases(fcinfo, leaf, releases, released, OUTCOME_RELEASED);
	call_end();
	return rows_done(fcinfo);
}
