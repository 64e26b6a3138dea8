// SPDX-License-Identifier: GPL-2.0
/* Labels: the ids by which records name functions. They outlive the modules that they name. */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "core/lock.h"
#include "symbols/label.h"
#include "uapi/ktrail.h"

DEFINE_HASHTABLE(kt_labels, KT_LABEL_HASH_BITS);
static DEFINE_XARRAY_ALLOC1(by_id);
static unsigned int count;

/* Returns the id, which is the same each time a module is loaded, or an error. */
int kt_label_intern(const char *name, const char *module)
{
	const size_t name_size = strlen(name) + 1, module_size = strlen(module) + 1;
	const u32 hash = full_name_hash(NULL, name, name_size - 1);
	struct kt_label *label;
	int err;

	lockdep_assert_held(&kt_lock);
	hash_for_each_possible(kt_labels, label, node, hash) {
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
	label->marked = false;
	hash_add(kt_labels, &label->node, hash);
	count++;
	return label->id;
}

/* The first with an id of at least @from, or NULL. */
const struct kt_label *kt_label_next(u32 from)
{
	unsigned long id = from;

	lockdep_assert_held(&kt_lock);
	return xa_find(&by_id, &id, ULONG_MAX, XA_PRESENT);
}

unsigned int kt_label_count(void)
{
	return count;
}

static void copy_text(char *to, const char *from, size_t size)
{
	while (--size && !copy_from_kernel_nofault(to, from++, 1) && *to)
		to++;
	*to = '\0';
}

const char *kt_label_print(u32 id, char *text, size_t size)
{
	const struct kt_label *label = xa_load(&by_id, id);
	char module[MODULE_NAME_LEN];
	struct kt_label copy;
	size_t length;

	if (!label || copy_from_kernel_nofault(&copy, label, sizeof(copy)) || copy.id != id)
		return "?";
	copy_text(text, label->name, size);
	copy_text(module, copy.module, sizeof(module));
	length = strlen(text);
	if (*module)
		snprintf(text + length, size - length, " [%s]", module);
	return text;
}

void kt_label_unmark_all(void)
{
	struct kt_label *label;
	unsigned int bucket;

	lockdep_assert_held(&kt_lock);
	hash_for_each(kt_labels, bucket, label, node)
		label->marked = false;
}

void kt_label_mark(u32 id)
{
	struct kt_label *label = id ? xa_load(&by_id, id) : NULL;

	if (label)
		label->marked = true;
}

bool kt_label_is_marked(u32 id)
{
	const struct kt_label *label = xa_load(&by_id, id);

	return label && label->marked;
}

void kt_label_free_unmarked(void)
{
	struct hlist_node *next;
	struct kt_label *label;
	unsigned int bucket;

	lockdep_assert_held(&kt_lock);
	hash_for_each_safe(kt_labels, bucket, next, label, node) {
		if (label->marked)
			continue;
		hash_del(&label->node);
		xa_erase(&by_id, label->id);
		kfree(label);
		count--;
		cond_resched();
	}
}
