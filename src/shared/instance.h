/*
 * instance.h
 *     The databases in which the extension is in use.
 */
#ifndef FAIRSCHED_INSTANCE_H
#define FAIRSCHED_INSTANCE_H

#include "nodes/pg_list.h"

#include "clock.h"
#include "shared/ids.h"
#include "shared/sweep_state.h"

/* What has interrupted the service of one database.  All zeros if this server is not in charge of it. */
typedef struct Outages
{
	TimestampTz resumed_at; /* the end of the last one */
	TimestampTz lost_at;	/* the end of the last that lost shared memory, which a pause does not */
	Duration	paused_for; /* in all, since then */
} Outages;

typedef struct InstanceStatus
{
	Oid			database;
	bool		busy;
	SweepRecord sweeps;
} InstanceStatus;

/* This backend's database. */
extern void		  instance_enter(Oid extension, bool create);
extern InstanceId instance_current(void);
extern void		  instance_set_busy(bool busy);
extern bool		  instance_status(InstanceStatus *status);
extern void		  instance_postpone(TimestampTz until);
extern bool		  instance_rest_if_replaced(Oid extension);
extern bool		  instance_claim_sweeps(void);
extern void		  instance_record_sweeps(const SweepRecord *sweeps);
extern SweepMarks instance_sweep_marks(void);
extern void		  instance_set_sweep_marks(const SweepMarks *marks);

/* All databases. */
extern bool	 instance_exists(InstanceId id);
extern List *instance_list(void);
extern void	 instance_forget(Oid database);
extern void	 instance_set_crowded(bool crowded);
extern bool	 instance_crowded(void);

/* Outages. */
extern void		   instance_note_alive(void);
extern TimestampTz instance_resumed_at(void);
extern Outages	   instance_outages(void);
extern TimestampTz instance_promised_grace(void);
extern void		   instance_promise_grace(TimestampTz until);

#endif
