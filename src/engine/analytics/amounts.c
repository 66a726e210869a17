/*
 * amounts.c
 *     Sorts numbers, of which none is NaN.
 */
#include "postgres.h"

#include "engine/analytics/amounts.h"

#define ST_SORT			 amounts_sort
#define ST_ELEMENT_TYPE	 double
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE
#define ST_DEFINE
#include "lib/sort_template.h"
