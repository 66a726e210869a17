/*
 * request.h
 *     A node asks for work, and perhaps waits for it.
 */
#ifndef FAIRSCHED_REQUEST_H
#define FAIRSCHED_REQUEST_H

#include "nodes/pg_list.h"

#include "engine/leasing/leaf.h"

typedef struct Request
{
	const char *node_id;
	int			max_jobs;
	List	   *queues; /* of names, all different, the preferred first; NIL for every queue */
	Duration	wait;
	LeafAsk	   *leaf; /* NULL unless the node is a leaf */
} Request;

extern List *request_lease(const Request *request);

#endif
