/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes are instants that the processor traps: a kprobe on an instruction, or a watchpoint on a
 * word. Each belongs to one rule and has a hook of its own, which is in no hook table.
 */
#ifndef KT_PROBES_PROBE_H
#define KT_PROBES_PROBE_H

#include <linux/kprobes.h>

#include "core/rule.h"
#include "symbols/object.h"
#include "trace/hooks.h"

struct kt_probe {
	struct list_head list;
	struct kt_rule *rule;
	struct ktrail_probe given;
	const char *target; /* the text of the one that it stands for */
	const char *module; /* "" for the kernel itself */
	const char *symbol;
	const char *name; /* of its label */

	unsigned long address; /* 0 unless it is armed */
	struct kt_hook hook;
	union {
		struct kprobe kprobe;
		struct kt_watchpoint *watchpoint;
	};
	char strings[];
};

static inline bool kt_probe_watches(const struct kt_probe *probe)
{
	return probe->given.type >= KTRAIL_PROBE_WRITES;
}

/* probes.c, all under kt_lock. */
int kt_probes_add(struct kt_rule *draft, struct nlattr **attrs, struct netlink_ext_ack *ack);
int kt_probes_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack);
void kt_probes_stop(struct kt_rule *rule);
void kt_probes_free(struct kt_rule *rule);
/* Takes out the probes of the targets that the rule no longer has. */
void kt_probes_retarget(struct kt_rule *rule);
unsigned int kt_probes_count(const struct kt_rule *rule, const char *target);
void kt_probes_mark_labels(const struct kt_rule *rule);
/* For all rules, as a module comes or its code goes. */
void kt_probes_arm_in(struct kt_object *object, bool after_init);
void kt_probes_drop(const struct module *module, bool init_only);

/* kprobe.c. The first returns 0, or an error if the place is missing or forbidden. */
int kt_kprobe_arm(struct kt_probe *probe, struct kt_object *object);
/* The kernel waits for all CPUs at each removal, so these are gathered until the flush. */
void kt_kprobe_disarm(struct kt_probe *probe);
void kt_kprobe_flush(void);

/* watchpoint.c */
int kt_watchpoint_arm(struct kt_probe *probe, struct netlink_ext_ack *ack);
void kt_watchpoint_disarm(struct kt_probe *probe);

#endif
