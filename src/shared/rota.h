/*
 * rota.h
 *     Whose turn it is, where things simply take turns in the order of their keys.
 */
#ifndef FAIRSCHED_ROTA_H
#define FAIRSCHED_ROTA_H

typedef enum RotaKind
{
	ROTA_PROJECTS, /* those without a seat, at one queue */
	ROTA_QUEUES,   /* for one node that names none */
	ROTA_KINDS
} RotaKind;

extern int32 rota_next(RotaKind kind, int32 owner);
extern void	 rota_pass(RotaKind kind, int32 owner, int32 key);

#endif
