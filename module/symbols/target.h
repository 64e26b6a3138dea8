/* SPDX-License-Identifier: GPL-2.0 */
/* Targets: what the user typed to choose functions, and which symbols that means. */
#ifndef KT_SYMBOLS_TARGET_H
#define KT_SYMBOLS_TARGET_H

#include <linux/netlink.h>

#include "symbols/object.h"

struct kt_target {
	struct list_head list;
	const char *module; /* a glob; NULL for any */
	const char *pattern; /* NULL if it only names some probes */
	const char *system; /* of tracepoints; NULL for any */
	bool tracepoint;
	bool syscall;
	bool glob;
	bool exact; /* it does not stand for the compiler's copies */
	char text[];
};

/* Parses @text and appends it to @targets. */
int kt_target_add(struct list_head *targets, const char *text, struct netlink_ext_ack *ack);
int kt_target_add_name(struct list_head *targets, const char *text);
bool kt_target_is_listed(const struct list_head *targets, const char *text);
void kt_target_free_all(struct list_head *targets);

/* These are under kt_lock. */
bool kt_target_covers(const struct kt_target *target, const struct kt_object *object);

/* The next match in an indexed object that @target covers, or NULL. @cursor starts at 0. */
struct kt_symbol *kt_target_next(const struct kt_target *target, const struct kt_object *object,
				 u32 *cursor);

/* How many functions in the objects indexed so far it can hook. */
unsigned int kt_target_count(const struct kt_target *target);

/* For when no CLI can explain: a target that hooks nothing is an error, unless it may yet. */
int kt_target_check(const struct kt_target *target, struct netlink_ext_ack *ack);

/* The first indexed object in which it can hook something, or NULL. */
const struct kt_object *kt_target_home(const struct kt_target *target);

#endif
