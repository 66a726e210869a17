/*
 * directory.h
 *     Values of one size, found by name.
 */
#ifndef FAIRSCHED_DIRECTORY_H
#define FAIRSCHED_DIRECTORY_H

typedef struct Directory Directory;

extern Directory *directory_create(Size value_size);
extern void		 *directory_find(const Directory *directory, const text *name);
extern void		 *directory_add(Directory *directory, const text *name, const text **kept_name);

#endif
