// SPDX-License-Identifier: GPL-2.0
/* The types and functions of the kernel or of one module, by name. */
#include "types/typeset.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/message.h"

static const struct {
	const char *name;
	int size;
	int encoding;
	const char *aliases[8];
} integers[] = {
	{ "_Bool", 1, BTF_INT_BOOL, { "bool" } },
	{ "char", 1, 0, { NULL } },
	{ "signed char", 1, BTF_INT_SIGNED, { "s8" } },
	{ "unsigned char", 1, 0, { "u8" } },
	{ "short", 2, BTF_INT_SIGNED, { "s16" } },
	{ "unsigned short", 2, 0, { "u16", "umode_t", "__be16" } },
	{ "int", 4, BTF_INT_SIGNED, { "s32", "pid_t", "key_t", "clockid_t", "timer_t", "mqd_t" } },
	{ "unsigned int", 4, 0, { "u32", "uid_t", "gid_t", "__be32" } },
	{ "long", 8, BTF_INT_SIGNED, { "s64", "ssize_t", "off_t", "loff_t" } },
	{ "unsigned long", 8, 0, { "u64", "size_t", "uintptr_t", "__be64" } },
};

struct typeset *typeset_new(struct btf *btf, struct typeset *kernel)
{
	struct typeset *set;

	if (!btf)
		return NULL;
	set = xcalloc(1, sizeof(*set));
	set->btf = btf;
	set->kernel = kernel;
	return set;
}

void typeset_free(struct typeset *set)
{
	if (!set)
		return;
	btf__free(set->btf);
	btf__free(set->own_base);
	free(set->buckets);
	free(set->next);
	free(set);
}

static int must(int id)
{
	if (id < 0)
		die("out of memory");
	return id;
}

struct typeset *typeset_builtin(void)
{
	static struct typeset set;

	if (set.btf)
		return &set;
	set.btf = btf__new_empty();
	must(set.btf ? 0 : -1);
	for (size_t i = 0; i < ARRAY_SIZE(integers); i++) {
		int id = must(btf__add_int(set.btf, integers[i].name, integers[i].size,
					   integers[i].encoding));

		for (const char *const *alias = integers[i].aliases; *alias; alias++)
			must(btf__add_typedef(set.btf, *alias, id));
	}
	return &set;
}

const struct btf_type *typeset_type(const struct typeset *set, uint32_t id)
{
	return btf__type_by_id(set->btf, id) ?: btf__type_by_id(set->btf, 0);
}

const char *typeset_string(const struct typeset *set, uint32_t offset)
{
	return btf__str_by_offset(set->btf, offset) ?: "";
}

static uint32_t *bucket(const struct typeset *set, const char *name)
{
	return &set->buckets[hash_string(0, name) & set->mask];
}

static void build_index(struct typeset *set)
{
	const struct btf *base = btf__base_btf(set->btf);
	uint32_t end = btf__type_cnt(set->btf);

	set->first = base ? btf__type_cnt(base) : 1;
	while (set->mask < (end - set->first) / 4)
		set->mask = set->mask * 2 + 1;
	set->buckets = xcalloc(set->mask + 1, sizeof(*set->buckets));
	set->next = xcalloc(end - set->first + 1, sizeof(*set->next));
	for (uint32_t id = end; id-- > set->first;) {
		const struct btf_type *type = typeset_type(set, id);
		uint32_t *head;

		if (!type->name_off)
			continue;
		head = bucket(set, typeset_string(set, type->name_off));
		set->next[id - set->first] = *head;
		*head = id;
	}
}

uint32_t typeset_find(struct typeset *set, const char *name, int kind, uint32_t after)
{
	uint32_t id;

	if (!set->buckets)
		build_index(set);
	for (id = after ? set->next[after - set->first] : *bucket(set, name); id;
	     id = set->next[id - set->first]) {
		const struct btf_type *type = typeset_type(set, id);

		if (btf_kind(type) == kind && !strcmp(typeset_string(set, type->name_off), name))
			break;
	}
	return id;
}

uint32_t typeset_next(const struct typeset *set, int kind, uint32_t after)
{
	const struct btf *base = btf__base_btf(set->btf);

	for (uint32_t id = after ? after + 1 :
			   base	 ? btf__type_cnt(base) :
				   1;
	     id < btf__type_cnt(set->btf); id++)
		if (btf_kind(btf__type_by_id(set->btf, id)) == kind)
			return id;
	return 0;
}
