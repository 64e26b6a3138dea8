// SPDX-License-Identifier: GPL-2.0
/* Drafts rules from the attributes of requests. A draft is a rule that has not started. */
#include <linux/slab.h>
#include <net/netlink.h>

#include "control/program.h"
#include "control/rule.h"
#include "control/task_filter.h"
#include "core/error.h"
#include "core/pool.h"
#include "core/rule.h"
#include "follow/follow.h"
#include "probes/probe.h"
#include "profile/profile.h"
#include "symbols/target.h"
#include "trace/slow_path.h"
#include "trace/sums.h"
#include "uprobes/uprobe.h"

static u64 get_limit(const struct nlattr *attr)
{
	return attr ? min_t(u64, nla_get_u64(attr), S64_MAX) : S64_MAX;
}

static u32 get_u32(const struct nlattr *attr, u32 otherwise)
{
	return attr ? nla_get_u32(attr) : otherwise;
}

/* Adding a user function turns the first into kt_user_calls_kind. */
static const struct kt_rule_kind *const kinds[] = {
	[KTRAIL_PROFILE_NONE] = &kt_calls_kind,
	[KTRAIL_PROFILE_OFFCPU... KTRAIL_PROFILE_OFFWAKE] = &kt_waits_kind,
	[KTRAIL_PROFILE_MALLOC] = &kt_malloc_kind,
	[KTRAIL_PROFILE_KMALLOC] = &kt_kmalloc_kind,
	[KTRAIL_PROFILE_BRK... KTRAIL_PROFILE_COUNT] = &kt_entries_kind,
};

static int parse_options(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	static const u8 stack_depths[] = {
		[KTRAIL_STACKS_OUTERMOST] = 1,
		[KTRAIL_STACKS_NONE] = 0,
		[KTRAIL_STACKS_ALL] = KTRAIL_MAX_DEPTH,
	};

	rule->stack_depths = stack_depths[get_u32(attrs[KTRAIL_A_STACKS], KTRAIL_STACKS_OUTERMOST)];
	rule->depths = min_t(u32, get_u32(attrs[KTRAIL_A_DEPTH], U8_MAX), U8_MAX);
	rule->graph = attrs[KTRAIL_A_GRAPH];
	rule->no_interrupts = attrs[KTRAIL_A_NO_INTERRUPTS];
	rule->errors = attrs[KTRAIL_A_ERRORS];
	rule->entry_only = attrs[KTRAIL_A_ENTRY_ONLY];

	rule->by = get_u32(attrs[KTRAIL_A_SUM_BY], 0);
	rule->threshold = attrs[KTRAIL_A_SLOWER_THAN] ? get_limit(attrs[KTRAIL_A_SLOWER_THAN]) : 0;
	rule->limited = attrs[KTRAIL_A_COUNT] || attrs[KTRAIL_A_DURATION];
	atomic64_set(&rule->budget, get_limit(attrs[KTRAIL_A_COUNT]));
	rule->duration = get_limit(attrs[KTRAIL_A_DURATION]);
	if (attrs[KTRAIL_A_SUM_BY] && (rule->graph || attrs[KTRAIL_A_DEPTH]))
		return kt_fail(ack, -EINVAL, "latency sums have no graph or depth");
	if (rule->entry_only &&
	    (rule->graph || rule->errors || attrs[KTRAIL_A_SUM_BY] || rule->threshold))
		return kt_fail(ack, -EINVAL, "a graph, errors, sums and a threshold need returns");
	return 0;
}

static int parse_profile(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	rule->user_stacks = get_u32(attrs[KTRAIL_A_USER_STACKS], KTRAIL_USER_STACKS_NONE);
	if (rule->user_stacks == KTRAIL_USER_STACKS_BYTES)
		rule->user_bytes = get_u32(attrs[KTRAIL_A_USER_BYTES], KTRAIL_MAX_USER_BYTES / 2);
	rule->profile = get_u32(attrs[KTRAIL_A_PROFILE], KTRAIL_PROFILE_NONE);
	rule->kind = attrs[KTRAIL_A_SUM_BY] ? &kt_sums_kind : kinds[rule->profile];
	rule->frees = attrs[KTRAIL_A_FREES];
	rule->states = get_u32(attrs[KTRAIL_A_STATES], 0);
	rule->threads = get_u32(attrs[KTRAIL_A_THREADS], KTRAIL_THREADS_ALL);
	if (rule->user_bytes > KTRAIL_MAX_USER_BYTES ||
	    (rule->user_stacks == KTRAIL_USER_STACKS_BYTES && !rule->user_bytes))
		return kt_fail(ack, -EINVAL, "a copy of a user stack has from 1 byte to 64 KiB");
	if (rule->profile && (attrs[KTRAIL_A_SUM_BY] || rule->graph || rule->errors))
		return kt_fail(ack, -EINVAL, "a profile has no latency sums, graph or errors");
	if (rule->frees && rule->profile != KTRAIL_PROFILE_MALLOC &&
	    rule->profile != KTRAIL_PROFILE_KMALLOC)
		return kt_fail(ack, -EINVAL, "only a profile of allocations has frees");
	return 0;
}

static int parse_follow(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	static const struct kt_rule_kind *const followers[] = {
		[KTRAIL_FOLLOW_WORK] = &kt_work_kind,
		[KTRAIL_FOLLOW_OBJECTS] = &kt_objects_kind,
		[KTRAIL_FOLLOW_SPANS] = &kt_spans_kind,
	};
	const u32 follow = get_u32(attrs[KTRAIL_A_FOLLOW], KTRAIL_FOLLOW_NOTHING);
	const struct nlattr *packets = attrs[KTRAIL_A_PACKET_FILTER];

	if (packets && follow != KTRAIL_FOLLOW_OBJECTS)
		return kt_fail(ack, -EINVAL, "a packet filter chooses objects to follow");
	if (!follow)
		return 0;
	if (rule->kind != (follow == KTRAIL_FOLLOW_SPANS ? &kt_sums_kind : &kt_calls_kind))
		return kt_fail(ack, -EINVAL, "spans are latency sums, and the rest are recorded");
	if (follow == KTRAIL_FOLLOW_WORK ? rule->entry_only : rule->graph)
		return kt_fail(ack, -EINVAL, "work needs returns, and objects have no graph");
	rule->follow = follow;
	rule->kind = followers[follow];
	if (follow == KTRAIL_FOLLOW_OBJECTS)
		return kt_objects_draft(rule, packets, ack);
	return follow == KTRAIL_FOLLOW_WORK ? kt_work_draft(rule) : 0;
}

static int copy_comment(struct kt_rule *rule, const struct nlattr *comment)
{
	rule->comment = kstrdup(comment ? nla_data(comment) : "", GFP_KERNEL);
	return rule->comment ? 0 : -ENOMEM;
}

struct kt_rule *kt_rule_new(struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	struct kt_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	int err;

	if (!rule)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&rule->targets);
	INIT_LIST_HEAD(&rule->exclusions);
	INIT_LIST_HEAD(&rule->callees);
	INIT_LIST_HEAD(&rule->observed);
	INIT_LIST_HEAD(&rule->programs.bindings);
	err = parse_options(rule, attrs, ack) ?: parse_profile(rule, attrs, ack);
	err = err ?: parse_follow(rule, attrs, ack);
	err = err ?: copy_comment(rule, attrs[KTRAIL_A_COMMENT]);
	err = err ?: kt_task_filter_parse(&rule->filter, attrs, ack);
	if (err) {
		kt_rule_free(rule);
		return ERR_PTR(err);
	}
	return rule;
}

struct kt_rule *kt_rule_new_plain(void)
{
	static struct nlattr *none[KTRAIL_A_MAX + 1];
	struct kt_rule *rule = kt_rule_new(none, NULL);

	return IS_ERR(rule) ? NULL : rule;
}

/* Takes all of @targets, or none. @attrs are those of KTRAIL_CMD_ADD_TARGETS, or NULL. */
int kt_rule_add_targets(struct kt_rule *rule, struct list_head *targets, struct nlattr **attrs,
			struct netlink_ext_ack *ack)
{
	const bool excluded = attrs && attrs[KTRAIL_A_EXCLUDED];
	const bool beneath = attrs && attrs[KTRAIL_A_BENEATH];
	const bool observed = attrs && attrs[KTRAIL_A_OBSERVED];
	unsigned int *total = &rule->target_count, count = 0;
	struct list_head *list = &rule->targets;
	const struct list_head *node;

	if (!rule->kind->on_entry)
		return kt_fail(ack, -EINVAL, "that profile takes no targets");
	if (beneath && (!rule->graph || excluded))
		return kt_fail(ack, -EINVAL, "only a graph has functions beneath its targets");
	if (observed && rule->follow <= KTRAIL_FOLLOW_WORK)
		return kt_fail(ack, -EINVAL, "only spans and objects have observed functions");
	if (observed) {
		list = &rule->observed;
		total = &rule->observed_count;
	} else if (excluded) {
		list = &rule->exclusions;
		total = &rule->exclusion_count;
	} else if (beneath) {
		list = &rule->callees;
		total = &rule->callee_count;
	}
	list_for_each(node, targets)
		count++;
	if (*total + count > KTRAIL_MAX_TARGETS)
		return kt_fail(ack, -E2BIG,
			       "more than " __stringify(KTRAIL_MAX_TARGETS) " targets; use globs");
	list_splice_tail_init(targets, list);
	*total += count;
	return 0;
}

void kt_rule_free(struct kt_rule *rule)
{
	if (!rule)
		return;
	kt_target_free_all(&rule->targets);
	kt_target_free_all(&rule->exclusions);
	kt_target_free_all(&rule->callees);
	kt_target_free_all(&rule->observed);
	kt_map_free(&rule->map);
	kvfree(rule->own);
	kt_probes_free(rule);
	kt_uprobes_free(rule);
	kt_pool_free(&rule->pool);
	kt_programs_free(&rule->programs);
	kt_task_filter_free(&rule->filter);
	kfree(rule->comment);
	kfree(rule);
}
