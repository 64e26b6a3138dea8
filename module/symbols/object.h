/* SPDX-License-Identifier: GPL-2.0 */
/* Objects, which are the kernel and each loaded module. */
#ifndef KT_SYMBOLS_OBJECT_H
#define KT_SYMBOLS_OBJECT_H

#include <linux/list.h>

#include "symbols/index.h"

struct kt_object {
	struct list_head list;
	u64 serial; /* rises along the list */
	const struct module *module; /* NULL for the kernel */
	bool initialising;
	struct kt_symbols symbols; /* empty until kt_object_index() */
};

/* All under kt_lock, which holds a module back from finishing its load or its unload. */
extern struct list_head kt_objects;

#define kt_for_each_object(object) list_for_each_entry(object, &kt_objects, list)

#define kt_for_each_symbol(object, symbol)           \
	kt_for_each_object(object)                   \
		for (symbol = (object)->symbols.all; \
		     symbol < (object)->symbols.all + (object)->symbols.count; symbol++)

static inline const char *kt_object_module(const struct kt_object *object)
{
	return object->module ? object->module->name : "";
}

int kt_object_index(struct kt_object *object);
int kt_object_label(const struct kt_object *object, struct kt_symbol *symbol);

struct kt_object *kt_object_find(const struct module *module);
struct kt_object *kt_object_add(const struct module *module, gfp_t gfp);
void kt_object_discard(struct kt_object *object);

#endif
