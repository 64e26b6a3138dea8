// SPDX-License-Identifier: GPL-2.0
/* Labels: the ids by which records name functions. They outlive the modules that they name. */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/xarray.h>

#include "engine.h"
#include "label.h"
#include "uapi/ktrail.h"

static DEFINE_HASHTABLE(by_name, 13);
static DEFINE_XARRAY_ALLOC1(by_id);

/* Returns the id, which is the same each time a module is loaded, or an error. */
int kt_label_intern(const char *name, const char *module)
{
	const size_t name_size = strlen(name) + 1, module_size = strlen(module) + 1;
	const u32 hash = full_name_hash(NULL, name, name_size - 1);
	struct kt_label *label;
	int err;

	lockdep_assert_held(&kt_lock);
	hash_for_each_possible(by_name, label, node, hash) {
		if (!strcmp(label->name, name) && !strcmp(label->module, module))
			return label->id;
	}
	label = kmalloc(struct_size(label, name, name_size + module_size), GFP_KERNEL);
	if (!label)
		return -ENOMEM;
	memcpy(label->name, name, name_size);
	label->module = memcpy(label->name + name_size, module, module_size);
	err = xa_alloc(&by_id, &label->id, label, XA_LIMIT(1, KTRAIL_MAX_LABELS - 1), GFP_KERNEL);
	if (err) {
		kfree(label);
		return err;
	}
	hash_add(by_name, &label->node, hash);
	return label->id;
}

/* Ids have no holes, so NULL is the end. */
const struct kt_label *kt_label_get(u32 id)
{
	lockdep_assert_held(&kt_lock);
	return xa_load(&by_id, id);
}

void kt_label_free_all(void)
{
	struct kt_label *label;
	unsigned long id;

	lockdep_assert_held(&kt_lock);
	xa_for_each(&by_id, id, label)
		kfree(label);
	xa_destroy(&by_id);
	hash_init(by_name);
}
