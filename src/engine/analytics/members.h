/*
 * members.h
 *     The nodes of each queue, numbered as they are met.
 */
#ifndef FAIRSCHED_MEMBERS_H
#define FAIRSCHED_MEMBERS_H

#include "engine/analytics/name_map.h"
#include "store/history.h"

/* One node at one queue. */
typedef struct Member
{
	const text *node_id;
	const text *account;  /* NULL if it has been removed, and only the log tells of it */
	double		capacity; /* 0 if it has been removed */
	int32		slots;	  /* likewise */
} Member;

typedef struct MemberQueue
{
	const text *name;
	int			number; /* among the queues, from 0 */
	double		account_power;
	Member	   *members; /* by place; they move when one is added */
	int			count;
	int			room;
	NameMap	   *places; /* of the nodes that were first met at another queue */
} MemberQueue;

typedef struct Members Members;

extern Members	   *members_read(void);
extern MemberQueue *members_queue(Members *members, const text *name);
extern int	members_place(Members *members, MemberQueue *queue, const text *node_id, const text *account);
extern int	members_place_by_key(Members *members, MemberQueue *queue, int32 node_key);
extern void members_place_soon(Members *members, MemberQueue *queue, const text *node_id, const text *account,
							   int *place);
extern void members_catch_up(Members *members);
extern DueRule members_rule(const Members *members, const MemberQueue *queue, const text *account);

#endif
