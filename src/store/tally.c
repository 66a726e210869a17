/*
 * tally.c
 *     Divides a tally among the projects whose jobs it counts, and adds up their costs.
 *
 * A node whose jobs differ in project or cost would otherwise close its tally at every
 * completion.  The lists are short, since each lease rewrites the node's row.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "store/catalog.h"
#include "store/project.h"
#include "store/tally.h"

#define MIX_PROJECTS   8
#define MIX_NAME_BYTES 256

/* The tally's arrays, taken apart. */
struct Mix
{
	int	  count;
	Datum projects[MIX_PROJECTS];
	Datum jobs[MIX_PROJECTS];
	Datum seconds[MIX_PROJECTS];
	Datum costs[MIX_PROJECTS];
};

/* How PostgreSQL stores the elements of one of those arrays. */
typedef struct Element
{
	Oid	 type;
	int	 length;
	bool by_value;
	char alignment;
} Element;

static const Element text_element = {TEXTOID, -1, false, TYPALIGN_INT};
static const Element int4_element = {INT4OID, sizeof(int32), true, TYPALIGN_INT};
static const Element float8_element = {FLOAT8OID, sizeof(double), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE};
static const Element numeric_element = {NUMERICOID, -1, false, TYPALIGN_INT};

static int
tally_read_array(Datum array, const Element *element, Datum *values)
{
	Datum *elements;
	int	   count;

	if (array == (Datum) 0)
		catalog_report_damage("nodes");
	deconstruct_array(DatumGetArrayTypeP(array), element->type, element->length, element->by_value,
					  element->alignment, &elements, NULL, &count);
	if (count > MIX_PROJECTS)
		catalog_report_damage("nodes");
	memcpy(values, elements, count * sizeof(Datum));
	return count;
}

static Datum
tally_make_array(Datum *values, int count, const Element *element)
{
	return PointerGetDatum(construct_array(values, count, element->type, element->length, element->by_value,
										   element->alignment));
}

/* As "cost::numeric", so that sums agree with the log's to the last digit. */
static Datum
tally_exact(double cost)
{
	return DirectFunctionCall1(float8_numeric, Float8GetDatum(cost));
}

static Mix *
tally_read_mix(const Tally *tally)
{
	Mix *mix = palloc(sizeof(Mix));

	if (tally->mixed_projects == (Datum) 0)
	{
		*mix = (Mix){1,
					 {CStringGetTextDatum(project_name(tally->project))},
					 {Int32GetDatum(tally->jobs)},
					 {Float8GetDatum(tally->held_seconds)},
					 {DirectFunctionCall2(numeric_mul, NumericGetDatum(int64_to_numeric(tally->jobs)),
										  tally_exact(tally->cost))}};
		return mix;
	}
	mix->count = tally_read_array(tally->mixed_projects, &text_element, mix->projects);
	if (tally_read_array(tally->mixed_jobs, &int4_element, mix->jobs) != mix->count ||
		tally_read_array(tally->mixed_seconds, &float8_element, mix->seconds) != mix->count ||
		tally_read_array(tally->mixed_costs, &numeric_element, mix->costs) != mix->count)
		catalog_report_damage("nodes");
	return mix;
}

/* The project's place in the mix, which is new if need be, or -1 if there is no room. */
static int
tally_place_in_mix(Mix *mix, const char *project)
{
	Size length = strlen(project);
	Size bytes = length;

	for (int i = 0; i < mix->count; i++)
	{
		const text *name = (const text *) DatumGetPointer(mix->projects[i]);

		if (VARSIZE_ANY_EXHDR(name) == length && memcmp(VARDATA_ANY(name), project, length) == 0)
			return i;
		bytes += VARSIZE_ANY_EXHDR(name);
	}
	if (mix->count == MIX_PROJECTS || bytes > MIX_NAME_BYTES)
		return -1;

	mix->projects[mix->count] = CStringGetTextDatum(project);
	mix->jobs[mix->count] = Int32GetDatum(0);
	mix->seconds[mix->count] = Float8GetDatum(0);
	mix->costs[mix->count] = NumericGetDatum(int64_to_numeric(0));
	return mix->count++;
}

static bool
tally_add_to_mix(Tally *tally, const char *project, double cost, double seconds)
{
	Mix *mix = tally->mix != NULL ? tally->mix : tally_read_mix(tally);
	int	 i = tally_place_in_mix(mix, project);

	if (i < 0)
		return false;
	mix->jobs[i] = Int32GetDatum(DatumGetInt32(mix->jobs[i]) + 1);
	mix->seconds[i] = Float8GetDatum(DatumGetFloat8(mix->seconds[i]) + seconds);
	mix->costs[i] = DirectFunctionCall2(numeric_add, mix->costs[i], tally_exact(cost));
	tally->mix = mix;
	tally->cost += (cost - tally->cost) / (tally->jobs + 1);
	return true;
}

static bool
tally_is_mixed(const Tally *tally)
{
	return tally->mix != NULL || tally->mixed_projects != (Datum) 0;
}

/* Is the tally all of this project?  NULL is the default. */
bool
tally_is_of_project(const Tally *tally, const char *project)
{
	if (tally_is_mixed(tally) && (tally->mix != NULL ? tally->mix : tally_read_mix(tally))->count > 1)
		return false;
	return tally->project == project || strcmp(project_name(tally->project), project_name(project)) == 0;
}

/* Are all its leases of this project and cost? */
bool
tally_is_like(const Tally *tally, const char *project, double cost)
{
	return !tally_is_mixed(tally) && tally->cost == cost && tally_is_of_project(tally, project);
}

/* Counts one more lease, unless the tally has no room for its project. */
bool
tally_add(Tally *tally, const char *project, double cost, double seconds)
{
	if (!tally_is_like(tally, project, cost) &&
		!tally_add_to_mix(tally, project_name(project), cost, seconds))
		return false;
	tally->jobs++;
	tally->held_seconds += seconds;
	return true;
}

/* Brings the arrays up to date.  Call before the tally is stored. */
void
tally_pack(Tally *tally)
{
	Mix *mix = tally->mix;

	if (mix == NULL)
		return;
	tally->mixed_projects = tally_make_array(mix->projects, mix->count, &text_element);
	tally->mixed_jobs = tally_make_array(mix->jobs, mix->count, &int4_element);
	tally->mixed_seconds = tally_make_array(mix->seconds, mix->count, &float8_element);
	tally->mixed_costs = tally_make_array(mix->costs, mix->count, &numeric_element);
	tally->mix = NULL;
}

/* Packs the tally, and makes it independent of the row that it was read from. */
void
tally_detach(Tally *tally)
{
	if (tally->mix == NULL && tally->mixed_projects != (Datum) 0)
		tally->mix = tally_read_mix(tally);
	tally_pack(tally);
}
