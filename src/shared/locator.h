/*
 * locator.h
 *     Where the newest versions of lately updated rows are.
 */
#ifndef FAIRSCHED_LOCATOR_H
#define FAIRSCHED_LOCATOR_H

#include "storage/itemptr.h"

#define LOCATOR_GUESSES 3

extern void locator_remember(uint32 key, ItemPointerData old_row, ItemPointerData new_row);
extern bool locator_recall(uint32 key, ItemPointerData guesses[LOCATOR_GUESSES]);

#endif
