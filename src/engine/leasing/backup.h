/*
 * backup.h
 *     Lends a node that has found no job a second copy of one that has run for too long.
 */
#ifndef FAIRSCHED_BACKUP_H
#define FAIRSCHED_BACKUP_H

#include "engine/leasing/grant.h"

extern void	 backup_grant(Grant *grant);
extern int64 backup_explain(const Taker *taker, const SeatRef *seat, TimestampTz *retry_at);

#endif
