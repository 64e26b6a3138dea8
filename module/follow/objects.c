// SPDX-License-Identifier: GPL-2.0
/*
 * Follows objects: records the calls whose keys are the addresses of objects that have met the rule's
 * condition. Each object gets a number, and loses it when it is freed or its memory is used again.
 */
#include <linux/slab.h>

#include "core/error.h"
#include "core/interest.h"
#include "core/ring.h"
#include "core/session.h"
#include "follow/follow.h"
#include "follow/packet.h"
#include "trace/allocations.h"
#include "trace/fetch.h"
#include "trace/slow_path.h"

#define PAGE_BITS 16

/* An object that lies further than this into an allocation is not noticed to be gone. */
#define SEARCHED_BYTES (4 * PAGE_SIZE)

struct object {
	u64 stamp; /* the second word of its key */
	u64 number;
};

/* The rule's own data. */
struct tracker {
	DECLARE_BITMAP(pages, 1 << PAGE_BITS); /* by hash, those that have ever had an object */
	atomic_t last_number;
	u32 filter_size;
	struct sock_filter filter[];
};

static unsigned int page_hash(unsigned long address)
{
	return hash_long(address >> PAGE_SHIFT, PAGE_BITS);
}

static void forget(struct kt_rule *rule, u64 address)
{
	u64 *slot = kt_map_find(&rule->map, address);

	if (slot && cmpxchg(slot, address, KT_MAP_FREE) == address && rule->gated)
		kt_interest_put(rule);
}

/* With a @number of 0 it is a new one. Returns its number, or 0 if there is no room. */
static u32 remember(struct kt_cpu *cpu, struct kt_rule *rule, u64 address, u64 stamp, u32 number)
{
	u64 *slot = kt_map_hold_free(&rule->map, address);
	struct tracker *tracker = rule->own;

	if (!slot) {
		kt_ring_count(cpu->rings[rule->session], KTRAIL_LOSS_LINK);
		return 0;
	}
	number = number ?: atomic_inc_return(&tracker->last_number);
	*(struct object *)kt_map_value(&rule->map, slot) = (struct object){ stamp, number };
	if (rule->gated)
		kt_interest_get(rule);
	else if (!test_bit(page_hash(address), tracker->pages))
		set_bit(page_hash(address), tracker->pages);
	kt_map_release(slot, address);
	return number;
}

static bool is_address(u64 word)
{
	return word >= PAGE_SIZE && !IS_ERR_VALUE(word);
}

/* A packet is tested only at the observed hooks, where its headers are known to be in place. */
static __always_inline bool packet_matches(const struct kt_rule *rule, const struct kt_fetch *fetch,
					   u64 address)
{
	const struct tracker *tracker = rule->own;

	return kt_packet_matches(tracker->filter, tracker->filter_size, address,
				 fetch->program->effect == KTRAIL_EFFECT_RECEIVES);
}

/* While no packet is followed, one that does not match needs nothing more. */
static bool dismiss_packet(struct kt_cpu *cpu, struct kt_rule *rule, const struct kt_hook *hook,
			   const struct kt_source *source)
{
	struct kt_fetch fetch = { .source = source };
	u64 key[2];

	if (!rule->gated || kt_interest_is_held(rule))
		return false;
	if (!hook->observers)
		return true;
	fetch.program = kt_programs_find(&rule->programs, hook->label, true);
	return !kt_fetch_key(&fetch, KTRAIL_PART_ENTRY_KEY, key) ||
	       !packet_matches(rule, &fetch, key[0]);
}

static bool begins_to_match(const struct kt_entry *entry, const struct kt_rule *rule,
			    const struct kt_fetch *fetch, u64 address)
{
	const enum ktrail_effect effect = fetch->program->effect;

	if (rule->gated)
		return entry->hook->observers & rule->bit && packet_matches(rule, fetch, address) &&
		       kt_fetch_test(fetch, KTRAIL_PART_ENTRY_IF);
	if (effect == KTRAIL_EFFECT_FREES || effect == KTRAIL_EFFECT_COPIES)
		return false;
	/* Until an object has been made, its fields are those of the last one there. */
	if (effect == KTRAIL_EFFECT_MAKES)
		return !kt_program_has(fetch->program, KTRAIL_PART_ENTRY_IF);
	return kt_fetch_test(fetch, KTRAIL_PART_ENTRY_IF);
}

/* The number of the call's object, or 0 if that is not followed. */
static u32 find_object(struct kt_entry *entry, struct kt_rule *rule, const struct kt_fetch *fetch,
		       const u64 key[2])
{
	const enum ktrail_effect effect = fetch->program->effect;
	const u64 *slot = kt_map_find(&rule->map, key[0]);
	const struct object *object = slot ? kt_map_value(&rule->map, slot) : NULL;

	if (object && effect != KTRAIL_EFFECT_MAKES &&
	    (effect == KTRAIL_EFFECT_COPIES || READ_ONCE(object->stamp) == key[1]))
		return READ_ONCE(object->number);
	if (object)
		forget(rule, key[0]);
	if (kt_rule_spent(rule) || !begins_to_match(entry, rule, fetch, key[0]))
		return 0;
	return remember(entry->cpu, rule, key[0], key[1], 0);
}

/* What the call passes the object on to would otherwise take it for a new one. */
static bool forget_at_return(struct kt_entry *entry, struct kt_rule *rule, u64 address, u32 number)
{
	struct kt_call_data *data;

	if (rule->gated || rule->entry_only)
		return false;
	data = kt_slow_push_data(entry, rule, 2 * sizeof(u64));
	if (!data)
		return false;
	data->flags = KT_CALL_FOLLOWED;
	data->words[0] = address;
	data->words[1] = number;
	entry->data_count++;
	return true;
}

static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	const struct kt_fetch fetch = { kt_programs_find(&rule->programs, entry->hook->label, true),
					&entry->source };
	bool recorded;
	u64 key[2];
	u32 number;

	if (!kt_fetch_key(&fetch, KTRAIL_PART_ENTRY_KEY, key) || !is_address(key[0]))
		return false;
	number = find_object(entry, rule, &fetch, key);
	if (fetch.program->effect == KTRAIL_EFFECT_COPIES && is_address(key[1])) {
		forget(rule, key[1]);
		if (number)
			remember(entry->cpu, rule, key[1], 0, number);
	}
	if (!number)
		return false;
	if (fetch.program->effect == KTRAIL_EFFECT_FREES &&
	    !forget_at_return(entry, rule, key[0], number))
		forget(rule, key[0]);
	entry->source.object = number;
	recorded = kt_slow_record(entry, rule);
	entry->source.object = 0;
	return recorded;
}

static void on_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		      const struct kt_source *source)
{
	const u64 *slot = data->flags & KT_CALL_FOLLOWED ? kt_map_find(&rule->map, data->words[0]) :
							   NULL;
	const struct object *object = slot ? kt_map_value(&rule->map, slot) : NULL;

	if (object && READ_ONCE(object->number) == data->words[1])
		forget(rule, data->words[0]);
}

/* An object may be part of a larger one, whose size is known only as its memory is given out again. */
static void on_allocation(struct kt_cpu *cpu, struct kt_rule *rule, unsigned long address, u64 size,
			  u16 flags, const struct kt_origin *origin)
{
	const unsigned long end = address + clamp_t(u64, size, 1, SEARCHED_BYTES);
	const struct tracker *tracker = rule->own;

	/* The page allocator tells of the struct page, which is an object too. */
	if (flags & KTRAIL_KEY_PAGES) {
		forget(rule, address);
		return;
	}
	while (address < end) {
		const unsigned long page_end = min(end, round_down(address, PAGE_SIZE) + PAGE_SIZE);

		if (!test_bit(page_hash(address), tracker->pages))
			address = page_end;
		for (; address < page_end; address += sizeof(long))
			forget(rule, address);
	}
}

int kt_objects_draft(struct kt_rule *rule, const struct nlattr *packets,
		     struct netlink_ext_ack *ack)
{
	const u32 count = packets ? nla_len(packets) / sizeof(struct sock_filter) : 0;
	struct tracker *tracker;

	if (packets && (!count || count > KTRAIL_MAX_PACKET_FILTER))
		return kt_fail(ack, -EINVAL, "a packet filter has 1 to 4096 instructions");
	rule->own = tracker = kvzalloc(struct_size(tracker, filter, count), GFP_KERNEL);
	if (!tracker)
		return -ENOMEM;
	rule->gated = packets;
	tracker->filter_size = count;
	if (packets)
		memcpy(tracker->filter, nla_data(packets), count * sizeof(*tracker->filter));
	return 0;
}

/* Packets are freed in ways that the rule hooks, so they cost the allocators nothing. */
static int start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	if (kt_map_alloc(&rule->map, session->ring_size / 2, sizeof(struct object)))
		return kt_fail_for_tables(ack);
	return rule->gated ? 0 : kt_allocations_start(rule);
}

static void stop(struct kt_rule *rule)
{
	kt_allocations_stop(rule);
}

const struct kt_rule_kind kt_objects_kind = {
	.on_entry = on_entry,
	.on_return = on_return,
	.on_allocation = on_allocation,
	.shortcut = dismiss_packet,
	.start = start,
	.poll = kt_interest_relax,
	.stop = stop,
};
