// SPDX-License-Identifier: GPL-2.0
/* Tallies with keys of any length. A call's note has its program's memo, and then its key. */
#include "session.h"
#include "tally.h"

static bool add_part(struct kt_desk *desk, enum ktrail_key_kind kind, const void *bytes, u32 size)
{
	struct ktrail_key_part *part = size ? kt_note_extend(desk, KTRAIL_KEY_PART_SIZE(size)) :
					      NULL;

	if (part) {
		memset(part, 0, KTRAIL_KEY_PART_SIZE(size));
		part->kind = kind;
		part->size = size;
		memcpy(part->bytes, bytes, size);
	}
	return part || !size;
}

static bool add_values(struct kt_cpu *cpu, const struct kt_fetch *fetch, enum ktrail_part part)
{
	u32 *values = cpu->scratch->body;

	return add_part(cpu->shadow->desk,
			part == KTRAIL_PART_ENTRY ? KTRAIL_KEY_ENTRY_VALUES :
						    KTRAIL_KEY_RETURN_VALUES,
			values, kt_fetch_values(fetch, part, values));
}

static struct ktrail_key *key_of(struct kt_note *note, const struct kt_fetch *fetch)
{
	return (void *)note->words + kt_memo_size(fetch->program);
}

void kt_tally_enter(struct kt_entry *entry, struct kt_rule *rule, struct kt_fetch *fetch)
{
	const u32 memo_size = kt_memo_size(fetch->program);
	struct kt_cpu *cpu = entry->cpu;
	struct kt_ring *ring = cpu->rings[rule->session];
	struct kt_desk *desk = cpu->shadow->desk;
	struct ktrail_key *key;
	struct kt_note *note;

	if (kt_rule_spent(rule))
		return;
	note = kt_note_push(desk, rule, memo_size + sizeof(*key));
	if (!note) {
		kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
		return;
	}
	note->flags = 0;
	note->label = entry->hook->label;
	fetch->memo = memo_size ? (void *)note->words : NULL;
	key = key_of(note, fetch);
	*key = (struct ktrail_key){ .label = note->label };
	if (rule->by & KTRAIL_BY_STACK)
		key->stack = kt_arch_unwind(rule->stacks, cpu->shadow, entry->fregs, !fetch->user);
	if (rule->by & KTRAIL_BY_PID)
		key->pid = kt_session_id_of(ring->session, current, PIDTYPE_TGID);
	if (!add_part(desk, KTRAIL_KEY_COMM, current->comm,
		      rule->by & KTRAIL_BY_COMM ? strnlen(current->comm, KTRAIL_COMM_LEN - 1) :
						  0) ||
	    !add_values(cpu, fetch, KTRAIL_PART_ENTRY)) {
		kt_note_pop(desk);
		kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
		return;
	}
	entry->notes++;
	note->start = kt_clock();
}

void kt_tally_leave(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_note *note,
		    enum ktrail_context context, const unsigned long *slot)
{
	const u64 duration = kt_tally_duration(note, kt_clock());
	struct kt_ring *ring = READ_ONCE(cpu->rings[rule->session]);
	struct kt_desk *desk = cpu->shadow->desk;
	const struct kt_fetch fetch = {
		.program = kt_programs_find(&rule->programs, note->label, true),
		.slot = slot,
		.memo = (void *)note->words,
		.user = context == KTRAIL_CONTEXT_TASK,
	};
	u64 *key = (u64 *)key_of(note, &fetch);

	if (!ring || duration < rule->threshold || (rule->errors && !kt_fetch_error(&fetch)) ||
	    !kt_fetch_test(&fetch, KTRAIL_PART_RETURN_IF))
		return;
	((struct ktrail_key *)key)->step = kt_table_step(duration);
	if (!ring->page)
		kt_ring_count(ring, KTRAIL_LOSS_RING);
	else if (!add_values(cpu, &fetch, KTRAIL_PART_RETURN))
		kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
	else if (!rule->limited || atomic64_dec_if_positive(&rule->budget) >= 0)
		kt_table_add(&ring->table, key, (u64 *)(desk->notes + desk->end) - key, duration);
}
