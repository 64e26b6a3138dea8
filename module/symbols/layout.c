// SPDX-License-Identifier: GPL-2.0
/* Keeps one copy of each layout, under the tag that records carry. It never looks inside one. */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/xarray.h>

#include "core/error.h"
#include "core/lock.h"
#include "symbols/layout.h"

#define MOST_BYTES (64U << 20)

LIST_HEAD(kt_layouts);
static DEFINE_HASHTABLE(by_content, 12);
static DEFINE_XARRAY_ALLOC1(by_tag);
static unsigned int count;
static size_t total;

static struct kt_layout *add(const void *bytes, u32 size, u32 hash, struct netlink_ext_ack *ack)
{
	struct kt_layout *layout;
	int err;

	if (struct_size(layout, bytes, size) > MOST_BYTES - total)
		return ERR_PTR(
			kt_fail(ack, -ENOSPC,
				"the names of values take 64 MiB; end all traces to free them"));
	layout = kvzalloc(struct_size(layout, bytes, size), GFP_KERNEL);
	if (!layout)
		return ERR_PTR(-ENOMEM);
	err = xa_alloc(&by_tag, &layout->tag, layout, xa_limit_31b, GFP_KERNEL);
	if (err) {
		kvfree(layout);
		return ERR_PTR(err);
	}
	layout->users = 1;
	layout->size = size;
	memcpy(layout->bytes, bytes, size);
	hash_add(by_content, &layout->node, hash);
	list_add_tail(&layout->list, &kt_layouts);
	total += struct_size(layout, bytes, size);
	count++;
	return layout;
}

static void discard(struct kt_layout *layout)
{
	total -= struct_size(layout, bytes, layout->size);
	count--;
	list_del(&layout->list);
	hash_del(&layout->node);
	xa_erase(&by_tag, layout->tag);
	kvfree(layout);
}

struct kt_layout *kt_layout_get(const void *bytes, u32 size, struct netlink_ext_ack *ack)
{
	const u32 hash = full_name_hash(NULL, bytes, size);
	struct kt_layout *layout;

	lockdep_assert_held(&kt_lock);
	hash_for_each_possible(by_content, layout, node, hash) {
		if (layout->size == size && !memcmp(layout->bytes, bytes, size)) {
			layout->users++;
			return layout;
		}
	}
	return add(bytes, size, hash, ack);
}

void kt_layout_put(struct kt_layout *layout)
{
	if (layout && !--layout->users && !layout->started)
		discard(layout);
}

const struct kt_layout *kt_layout_find(u32 tag)
{
	lockdep_assert_held(&kt_lock);
	return xa_load(&by_tag, tag);
}

unsigned int kt_layout_count(void)
{
	return count;
}

void kt_layout_unmark_all(void)
{
	struct kt_layout *layout;

	lockdep_assert_held(&kt_lock);
	list_for_each_entry(layout, &kt_layouts, list)
		layout->marked = false;
}

void kt_layout_mark(u32 tag)
{
	struct kt_layout *layout = xa_load(&by_tag, tag);

	if (layout)
		layout->marked = true;
}

void kt_layout_free_unmarked(void)
{
	struct kt_layout *layout, *next;

	lockdep_assert_held(&kt_lock);
	list_for_each_entry_safe(layout, next, &kt_layouts, list) {
		if (!layout->users && !layout->marked)
			discard(layout);
		cond_resched();
	}
}
