/* SPDX-License-Identifier: GPL-2.0 */
/* Layouts: what a reader needs to show a program's values. They outlive their programs. */
#ifndef KT_SYMBOLS_LAYOUT_H
#define KT_SYMBOLS_LAYOUT_H

#include <linux/netlink.h>

struct kt_layout {
	struct list_head list;
	struct hlist_node node;
	u32 tag;
	u32 users; /* programs */
	bool started; /* records may have its tag, so only a sweep can free it */
	bool marked;
	u32 size;
	u8 bytes[];
};

/* All under kt_lock. */
extern struct list_head kt_layouts;

struct kt_layout *kt_layout_get(const void *bytes, u32 size, struct netlink_ext_ack *ack);
void kt_layout_put(struct kt_layout *layout);
const struct kt_layout *kt_layout_find(u32 tag);
unsigned int kt_layout_count(void);

/* For a sweep. A tag may be anything. */
void kt_layout_unmark_all(void);
void kt_layout_mark(u32 tag);
void kt_layout_free_unmarked(void);

#endif
