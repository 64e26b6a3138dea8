/* SPDX-License-Identifier: GPL-2.0 */
/* Labels: the ids by which records name functions. They outlive the modules that they name. */
#ifndef KT_SYMBOLS_LABEL_H
#define KT_SYMBOLS_LABEL_H

#include <linux/types.h>

struct kt_label {
	struct hlist_node node;
	u32 id;
	bool marked;
	const char *module; /* "" for the kernel itself */
	char name[];
};

#define KT_LABEL_HASH_BITS 13

/* All under kt_lock. */
extern struct hlist_head kt_labels[1 << KT_LABEL_HASH_BITS]; /* by name */

int kt_label_intern(const char *name, const char *module);
const struct kt_label *kt_label_next(u32 from);
unsigned int kt_label_count(void);

/*
 * Writes "name [module]" to @text, and returns it. For a crash: it takes no lock and cannot fault,
 * though the label may be freed meanwhile.
 */
const char *kt_label_print(u32 id, char *text, size_t size);

/* For a sweep. An id may be anything. */
void kt_label_unmark_all(void);
void kt_label_mark(u32 id);
bool kt_label_is_marked(u32 id);
void kt_label_free_unmarked(void);

#endif
