/*
 * bounds.h
 *     The fixed limits that docs/reference.md states.
 */
#ifndef FAIRSCHED_BOUNDS_H
#define FAIRSCHED_BOUNDS_H

#define LIMIT_NAME_BYTES		255
#define LIMIT_MESSAGE_BYTES		65536 /* an error or a reason */
#define LIMIT_LABELS_BYTES		8192
#define LIMIT_BATCH_ITEMS		100000
#define LIMIT_INPUT_DEPTH		500 /* of the arrays and objects of one result */
#define LIMIT_QUORUM			100
#define LIMIT_REQUEST_QUEUES	10000
#define LIMIT_WAIT_QUEUES		16
#define LIMIT_WAITS				100000000 /* behind the dues of projects */
#define LIMIT_SHARES			5000000	  /* in one answer of the analytics */
#define LIMIT_MIN_COST			1e-6
#define LIMIT_MAX_COST			1e12
#define LIMIT_BACKUP_AFTER		1000
#define LIMIT_PROJECTS			100000
#define LIMIT_MIN_PROJECT_SHARE 1e-6
#define LIMIT_MAX_PROJECT_SHARE 1e6
#define LIMIT_MAX_RUNNING		1000000
#define LIMIT_LEASE_SECONDS		(3650.0 * 86400)

#endif
