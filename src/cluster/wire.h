/*
 * wire.h
 *     The fields of the rows that pass between a root and a leaf.
 */
#ifndef FAIRSCHED_WIRE_H
#define FAIRSCHED_WIRE_H

#include "api/api.h"
#include "store/checkpoint.h"

#define WIRE_MAX_FIELDS 32

/* A NULL reads as zero, and a zero is written as NULL, which is the cheaper to send. */
typedef struct WireRow
{
	Datum values[WIRE_MAX_FIELDS];
	bool  nulls[WIRE_MAX_FIELDS];
} WireRow;

/* The SQL type "loan": a job on its way to a leaf. */
typedef enum LoanField
{
	LOAN_LEASE_ID,
	LOAN_JOB_ID,
	LOAN_QUEUE,
	LOAN_PROJECT,
	LOAN_PAYLOAD,
	LOAN_COST,
	LOAN_PRIORITY,
	LOAN_PLACE,
	LOAN_SUBMITTED_AT,
	LOAN_STREAM,
	LOAN_STREAM_INDEX,
	LOAN_QUORUM,
	LOAN_MAX_ATTEMPTS,
	LOAN_ATTEMPTS,
	LOAN_FAILURES,
	LOAN_EXPIRIES,
	LOAN_REJECTIONS,
	LOAN_LEASE_DURATION,
	LOAN_MAX_RUNTIME,
	LOAN_EXPIRES_AT,
	LOAN_INPUTS,
	LOAN_SAVED, /* the first of SAVED_FIELDS */
} LoanField;

/* The SQL type "report": what has become of a job on a leaf, other than a result. */
typedef enum ReportField
{
	REPORT_LEASE_ID,
	REPORT_OUTCOME,
	REPORT_SECONDS,
	REPORT_ATTEMPTS,
	REPORT_FAILURES,
	REPORT_EXPIRIES,
	REPORT_ERROR,
	REPORT_SAVED
} ReportField;

/* Both end with a checkpoint. */
typedef enum SavedField
{
	SAVED_PROGRESS,
	SAVED_CHECKPOINT,
	SAVED_BY,
	SAVED_MIXED,
	SAVED_FIELDS
} SavedField;

#define LOAN_FIELDS	  (LOAN_SAVED + SAVED_FIELDS)
#define REPORT_FIELDS (REPORT_SAVED + SAVED_FIELDS)

extern void		   wire_deform(Datum composite, int fields, WireRow *row);
extern Arg		   wire_arg(const WireRow *row, int field, const char *name);
extern int64	   wire_int64(const WireRow *row, int field);
extern const char *wire_text(const WireRow *row, int field);
extern bool		   wire_checkpoint(const WireRow *row, int first, Checkpoint *checkpoint);
extern void		   wire_set(WireRow *row, int field, Datum value);
extern void		   wire_set_text(WireRow *row, int field, const char *text);
extern void		   wire_set_checkpoint(WireRow *row, int first, const Checkpoint *checkpoint);

#endif
