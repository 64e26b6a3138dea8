// SPDX-License-Identifier: GPL-2.0
/* Where the kernel's best-known objects have their names. */
#include "types/object_name.h"

static const struct {
	const char *tag;
	const char *members[NAME_MAX_STEPS + 1];
} objects[] = {
	{ "file", { "f_path", "dentry", "d_name", "name" } },
	{ "dentry", { "d_name", "name" } },
	{ "task_struct", { "comm" } },
	{ "net_device", { "name" } },
	{ "device", { "kobj", "name" } },
	{ "sock", { "__sk_common", "skc_prot", "name" } },
};

_Static_assert(ARRAY_SIZE(objects) == ARRAY_SIZE(((struct name_paths *)0)->paths),
	       "each object has a path");

static bool follow(struct type type, const char *const *members, struct name_path *path)
{
	struct member member;

	for (*path = (struct name_path){ 0 }; *members; members++) {
		if (!type_find_member(type, *members, &member))
			return false;
		type = member.type;
		path->offset += member.bit_offset / 8;
		if (type_class(type) == TYPE_POINTER) {
			path->pointers[path->loads++] = path->offset;
			path->offset = 0;
			type = type_target(type);
		}
	}
	return true;
}

const struct name_path *object_name_path(struct name_paths *known, struct type pointer)
{
	struct type object;
	const char *tag;

	if (type_class(pointer) != TYPE_POINTER)
		return NULL;
	object = type_target(pointer);
	tag = type_class(object) == TYPE_RECORD ? type_tag(object) : "";
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		if (*tag != *objects[i].tag || strcmp(tag, objects[i].tag))
			continue;
		if (!(known->found >> i & 1) &&
		    !follow(object, objects[i].members, &known->paths[i]))
			return NULL;
		known->found |= 1U << i;
		return &known->paths[i];
	}
	return NULL;
}
