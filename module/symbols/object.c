// SPDX-License-Identifier: GPL-2.0
/* The list of the kernel and its loaded modules, whose symbols are indexed on demand. */
#include <linux/kobject.h>
#include <linux/slab.h>

#include "core/lock.h"
#include "symbols/index.h"
#include "symbols/label.h"
#include "symbols/object.h"

LIST_HEAD(kt_objects);

int kt_object_index(struct kt_object *object)
{
	lockdep_assert_held(&kt_lock);
	if (object->symbols.buckets)
		return 0;
	return kt_symbols_build(&object->symbols, object->module, object->initialising);
}

int kt_object_label(const struct kt_object *object, struct kt_symbol *symbol)
{
	const int label = symbol->label ?:
					  kt_label_intern(kt_symbol_name(&object->symbols, symbol),
							  kt_object_module(object));

	if (label < 0)
		return label;
	symbol->label = label;
	return 0;
}

struct kt_object *kt_object_find(const struct module *module)
{
	struct kt_object *object;

	kt_for_each_object(object) {
		if (object->module == module)
			return object;
	}
	return NULL;
}

struct kt_object *kt_object_add(const struct module *module, gfp_t gfp)
{
	struct kt_object *object = kzalloc(sizeof(*object), gfp);
	static u64 serial;

	if (!object)
		return NULL;
	object->serial = ++serial;
	object->module = module;
	list_add_tail(&object->list, &kt_objects);
	return object;
}

void kt_object_discard(struct kt_object *object)
{
	list_del(&object->list);
	kt_symbols_free(&object->symbols);
	kfree(object);
}
