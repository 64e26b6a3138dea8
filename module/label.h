/* SPDX-License-Identifier: GPL-2.0 */
/* Labels: the ids by which records name functions. They outlive the modules that they name. */
#ifndef KT_LABEL_H
#define KT_LABEL_H

#include <linux/types.h>

struct kt_label {
	struct hlist_node node;
	u32 id;
	const char *module; /* "" for the kernel itself */
	char name[];
};

/* All under kt_lock. */
int kt_label_intern(const char *name, const char *module);
const struct kt_label *kt_label_get(u32 id);
void kt_label_free_all(void);

#endif
