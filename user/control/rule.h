/* SPDX-License-Identifier: GPL-2.0 */
/* A rule (what to hook, in which tasks, and what to record), and sending it to the module. */
#ifndef CONTROL_RULE_H
#define CONTROL_RULE_H

#include "control/address_cache.h"
#include "decode/interpreter.h"
#include "model/target.h"
#include "model/task_filter.h"
#include "symbols/symbols.h"
#include "values/spec.h"

/* It is kept open, so that the probes go into the very file that was disassembled. */
struct user_file {
	char *path;
	int fd;
};

/* An instruction of a program or library. The rule owns the name. */
struct user_probe {
	uint32_t file; /* among the rule's */
	uint32_t site; /* KTRAIL_SITE_* */
	uint64_t offset;
	char *name; /* of the function that is entered there, or NULL */
	enum ktrail_role role;
};

/* An instruction or a word of the kernel's. The rule owns the strings. */
struct kernel_probe {
	const char *target; /* one of the rule's */
	char *module;
	char *symbol;
	char *name;
	struct ktrail_probe given;
};

/* Numbers are 0 where the user gave none. */
struct rule {
	string_array targets;
	struct task_filter task_filter;
	bool no_stack;
	bool all_stacks;
	uint64_t count;
	uint64_t duration;
	uint32_t ring_size;

	bool entry_only;
	bool graph;
	bool lines;
	string_array callees; /* all that a graph hooks beneath the targets; none means every one */
	uint64_t depth;
	string_array exclusions;
	bool no_interrupts;
	bool async;
	const char *packet_filter;
	string_array observed; /* where spans end, or where packets meet the filter */
	uint64_t slower_than;
	struct value_spec value_spec;
	char *const *cmd; /* or NULL: it may name a module's file */

	bool sum_latency;
	uint32_t by; /* KTRAIL_BY_* */
	uint32_t table_size;

	enum ktrail_user_stacks user_stacks;
	struct symbols_options symbols; /* how to name them */
	uint32_t user_bytes;
	string_array user_targets;
	string_array user_exclusions;
	ARRAY(struct user_file) user_files;
	ARRAY(struct user_probe) probes;

	/* A profile needs no targets or probes but those that its kind counts. */
	enum ktrail_profile profile;
	bool frees;
	uint32_t states;
	enum ktrail_threads threads;

	/* These are set on the way to the module. */
	match_array matches;
	struct compiler *compiler;
	bool has_type_files; /* the compiler has been given them */
	string_array probe_targets; /* places and watchpoints, which have left `targets` */
	ARRAY(struct kernel_probe) kernel_probes;
	struct interpreter *interpreter;
	struct address_cache addresses; /* for the interpreter */
};

void rule_release(struct rule *rule);

static inline bool rule_has_targets(const struct rule *rule)
{
	return rule->targets.count || rule->probe_targets.count || rule->user_targets.count ||
	       rule->profile || rule->value_spec.track;
}

static inline bool rule_sums(const struct rule *rule)
{
	return rule->sum_latency || rule->profile;
}

/* Whether it says which calls to keep, or to record more of them than their times and stacks. */
bool rule_is_detailed(const struct rule *rule);

/* Appends the options that rule_is_detailed() is about. */
void rule_describe_choice(const struct rule *rule, struct buffer *text);

/* The rest return 0, or -1 after reporting the error. */

/* Checks the targets against the kernel; see lookup_targets(). */
int rule_check_targets(struct control *control, struct rule *rule);

/* Sends the rule, not yet hooked. With @exec_pid, it is for that process from its next exec on. */
int rule_prepare(struct control *control, struct rule *rule, pid_t exec_pid);

/* Hooks the prepared rule, in the device's own session or the standing one. It names the kinds of
 * hand-off that it cannot follow. */
int rule_start(struct control *control, const struct rule *rule, bool standing,
	       uint32_t *functions);

/* Passes each standing target, as {TARGET FUNCTIONS [NOTE]}, to the handler. */
int rule_each_standing(struct control *control, reply_handler *handler, void *context);

#endif
