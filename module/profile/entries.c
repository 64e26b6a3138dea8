// SPDX-License-Identifier: GPL-2.0
/* Profiles that count at the entries of their targets: calls, or the bytes that brk or mmap asks for. */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "core/rule.h"
#include "profile/profile.h"
#include "trace/fetch.h"
#include "trace/slow_path.h"

static u64 weight_of_call(const struct kt_rule *rule)
{
	unsigned long arguments[6], bytes;

	if (rule->profile == KTRAIL_PROFILE_COUNT)
		return 1;
	if (!current->mm)
		return 0;
	syscall_get_arguments(current, task_pt_regs(current), arguments);
	if (rule->profile == KTRAIL_PROFILE_MMAP)
		bytes = arguments[1];
	else
		bytes = arguments[0] - min(arguments[0], READ_ONCE(current->mm->brk));
	/* Such a request cannot succeed, and two of them would wrap the sum. */
	return bytes < TASK_SIZE_MAX ? bytes : 0;
}

static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_sample *sample;
	struct kt_fetch fetch;
	u64 weight;

	weight = kt_slow_admit(entry, rule, &fetch) ? weight_of_call(rule) : 0;
	if (weight) {
		sample = kt_sample_start(entry->cpu->scratch, entry->hook->label, 0);
		kt_sample_add_task(sample, entry->cpu, rule, KTRAIL_KEY_TASK,
				   &entry->source.origin);
		kt_sample_finish(sample, entry->cpu, rule, weight, 0);
	}
	return false;
}

const struct kt_rule_kind kt_entries_kind = {
	.has_tables = true,
	.on_entry = on_entry,
};
