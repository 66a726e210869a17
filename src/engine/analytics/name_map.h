/*
 * name_map.h
 *     Values of one size, found by name.
 */
#ifndef FAIRSCHED_NAME_MAP_H
#define FAIRSCHED_NAME_MAP_H

#define NAME_MAP_BATCH 64

typedef struct NameMap NameMap;

extern NameMap *name_map_create(Size value_size);
extern void	   *name_map_find(const NameMap *map, const text *name);
extern void		name_map_find_all(const NameMap *map, const text *const *names, int count, void **values);
extern void	   *name_map_add(NameMap *map, const text *name, const text **kept_name);

#endif
