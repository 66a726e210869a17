/*
 * admission.h
 *     Lets a node into an account.
 */
#ifndef FAIRSCHED_ADMISSION_H
#define FAIRSCHED_ADMISSION_H

#include "store/account.h"
#include "store/node.h"

extern Account admission_request(const char *node_id, const char *name);
extern void	   admission_apply(NodeRow *node, const Account *account);
extern void	   admission_check_leaving(const char *node_id, const char *name);

#endif
