/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel's best-known objects have their names. */
#ifndef TYPES_OBJECT_NAME_H
#define TYPES_OBJECT_NAME_H

#include "types/type.h"

#define NAME_MAX_STEPS 4

/* From the object, load the pointer at each offset in turn. The name is `offset` from the last. */
struct name_path {
	unsigned int loads;
	uint64_t pointers[NAME_MAX_STEPS];
	uint64_t offset;
};

/* A zeroed one is empty. These structs are the same to every module. */
struct name_paths {
	unsigned int found; /* a bit for each path */
	struct name_path paths[6];
};

/* NULL if ktrail knows no name for what the pointer points to. */
const struct name_path *object_name_path(struct name_paths *known, struct type pointer);

#endif
