/*
 * checkpoint.h
 *     How far the leases of unfinished jobs have come.
 *
 * The row of an open lease is written under that lease's lock.  Once the lease has
 * ended, the row is for whoever lends the job again or finishes it.
 */
#ifndef FAIRSCHED_CHECKPOINT_H
#define FAIRSCHED_CHECKPOINT_H

#include "store/lease.h"

typedef struct Checkpoint
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	NullableDatum	progress; /* float8 */
	bool			mixed;	  /* it builds on another account's work than this one's */
	const char	   *account;
	Datum			checkpoint;
} Checkpoint;

extern Checkpoint *checkpoint_of_lease(const Lease *lease);
extern List		  *checkpoint_list_of_job(int64 job_id);
extern void		   checkpoint_insert(Checkpoint *checkpoint);
extern void		   checkpoint_update(Checkpoint *checkpoint);
extern void		   checkpoint_delete(const Checkpoint *checkpoint);
extern void		   checkpoint_delete_of_job(int64 job_id);

#endif
