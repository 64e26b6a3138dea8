// SPDX-License-Identifier: GPL-2.0
/* The life of a link: it is made at a hand-off, and ends as its work starts or turns out not to. */
#include "core/interest.h"
#include "core/ring.h"
#include "core/session.h"
#include "follow/work.h"
#include "trace/backlog.h"
#include "trace/pending.h"

#define MAX_CHAIN 32

/* Work that starts all the same does so well within this time of being cancelled. */
#define CANCEL_NS (100 * NSEC_PER_MSEC)

/* The work that has led to a hand-off. Delayed work that repeats comes round in two steps. */
struct ancestry {
	u64 keys[2];
	u32 length;
};

struct link {
	u64 time; /* of its first record; or once it has been cancelled, of that */
	unsigned long site; /* of its callback */
	const struct task_struct *task; /* that made it; only to compare with */
	struct ancestry ancestry; /* itself included */
	u32 id;
	u32 cancelled; /* @id if so: the slot may have been reused by the time that this is stored */
};

/* The words of the call data of running work. */
struct work {
	struct ancestry ancestry;
	bool began_working, began_graph;
	u8 above_outer; /* kt_shadow.above_work as it was */
	struct kt_pending set_aside;
};

static u64 key_of(unsigned long object, const struct kt_hook *callback, u32 cpu)
{
	return kt_map_key(object ^ rol64(callback->site, 32) ^ (u64)cpu << 48);
}

/* A function's hook site may follow a landing pad, and on arm64 an instruction that ftrace sets. */
static struct kt_hook *hook_of(unsigned long function)
{
	struct kt_hook_table *table = READ_ONCE(kt_hook_table);
	unsigned int offset;

	for (offset = 0; offset <= 8; offset += 4) {
		struct kt_hook *hook = kt_hooks_probe(table, function + offset);

		if (hook->site && !hook->tracepoint)
			return hook;
	}
	return NULL;
}

static void write_fate(struct kt_ring *ring, u32 id, enum ktrail_link_step fate, u32 other)
{
	struct ktrail_link_record *record = kt_ring_begin(ring, KTRAIL_KIND_LINK, sizeof(*record));

	if (!record) {
		kt_ring_drop(ring, NULL, KTRAIL_LOSS_RING);
		return;
	}
	*record = (struct ktrail_link_record){ record->record, id, other, fate };
	kt_ring_commit(ring, sizeof(*record));
}

/* All but UNDECIDED take their place among the task's calls. */
static bool write_step(const struct kt_entry *entry, const struct kt_rule *rule,
		       struct ktrail_link_record step)
{
	KT_MARKER(marker, KTRAIL_KIND_LINK, struct ktrail_link_record, kt_clock());
	struct kt_ring *ring = entry->cpu->rings[rule->session];
	struct kt_shadow *shadow = entry->cpu->shadow;

	step.context = entry->source.origin.context;
	memcpy(marker.room + sizeof(marker.event), (void *)&step + sizeof(step.record),
	       marker.event.size);
	if (step.step == KTRAIL_LINK_UNDECIDED ? kt_ring_write(ring, shadow, &marker.event) :
						 kt_pending_write(ring, shadow, &marker.event))
		return true;
	kt_ring_drop(ring, shadow, KTRAIL_LOSS_RING);
	return false;
}

/* Removes the link in @slot, and copies it. False if another CPU has done so. */
static bool take(struct kt_rule *rule, u64 *slot, u64 key, struct link *link)
{
	if (!kt_map_hold(slot, key))
		return false;
	*link = *(struct link *)kt_map_value(&rule->map, slot);
	kt_map_release(slot, KT_MAP_FREE);
	return true;
}

static void end_link(struct kt_cpu *cpu, struct kt_rule *rule, u64 *slot, u64 key,
		     enum ktrail_link_step fate)
{
	struct link link;

	if (!take(rule, slot, key, &link))
		return;
	write_fate(cpu->rings[rule->session], link.id, fate, 0);
	kt_interest_put(rule);
}

/* An interrupt that merely strikes a graph is recorded, but what it hands off is not the graph's. */
static bool is_traced(const struct kt_entry *entry, const struct kt_rule *rule)
{
	const enum ktrail_context context = entry->source.origin.context;
	const union kt_wants *wants = &entry->cpu->wants[context];
	const struct kt_shadow *shadow = entry->cpu->shadow;
	unsigned int below;

	if (!shadow || !shadow->open[rule->session][context] ||
	    !((wants->targets | wants->callees) & rule->bit))
		return false;
	if (!rule->graph || atomic_read(&shadow->working[context]) & rule->bit)
		return true;
	for (below = 0; below < context; below++) {
		if (shadow->open[rule->session][below])
			return false;
	}
	return true;
}

/* Marks the open calls, so that a pending tree keeps the way here. Returns the innermost work. */
static const struct work *mark_callers(struct kt_shadow *shadow, const struct kt_rule *rule)
{
	struct kt_data_stack *stack = &shadow->data_stack;
	struct kt_call_data *data;

	kt_pending_keep_path(shadow, rule);
	for (data = stack->end ? kt_call_data_top(stack) : NULL; data;
	     data = kt_call_data_below(stack, data)) {
		if (data->serial == rule->serial && data->flags & KT_CALL_FOLLOWED)
			return (void *)data->words;
	}
	return NULL;
}

/* Writes the hand-off, and returns the new link's id or 0. */
static u32 announce(struct kt_entry *entry, struct kt_rule *rule, enum ktrail_via via, u32 label)
{
	const enum ktrail_context context = entry->source.origin.context;
	struct kt_work_state *state = rule->own;
	struct kt_shadow *shadow = entry->cpu->shadow;
	struct kt_pending *pending = &shadow->pending[rule->session];
	const bool late = pending->open || atomic_read(&shadow->backlogs) & rule->session_bit;
	struct ktrail_link_record step = { .other = label,
					   .step = KTRAIL_LINK_UNDECIDED,
					   .via = via };
	bool written;

	step.link = atomic_inc_return(&state->last_link) ?: atomic_inc_return(&state->last_link);
	if (late && !write_step(entry, rule, step))
		return 0;
	step.step = KTRAIL_LINK_HANDED_OFF;
	written = write_step(entry, rule, step);
	if (pending->open)
		pending->linked = min_not_zero(pending->linked, (u8)(context + 1));
	else if (late)
		kt_pending_write_decided(entry->cpu->rings[rule->session], shadow, context);
	return written ? step.link : 0;
}

/* A bio or a packet may well come round again, on its way through the layers. */
static bool repeats(const struct ancestry *ancestry, enum ktrail_via via, u64 key)
{
	return ancestry->length == MAX_CHAIN ||
	       (via != KTRAIL_VIA_BLOCK && via != KTRAIL_VIA_PACKET &&
		(key == ancestry->keys[0] || key == ancestry->keys[1]));
}

/* @waiting is the id of the link that the same work has already, or 0. */
static void hand_off(struct kt_entry *entry, struct kt_rule *rule, enum ktrail_via via,
		     struct kt_hook *callback, u64 key, u32 waiting)
{
	const struct work *work = mark_callers(entry->cpu->shadow, rule);
	const struct ancestry ancestry = work ? work->ancestry : (struct ancestry){};
	const bool follows = !waiting && !repeats(&ancestry, via, key);
	struct kt_ring *ring = entry->cpu->rings[rule->session];
	u64 *slot = follows ? kt_map_hold_free(&rule->map, key) : NULL;
	u32 id;

	if (follows && !slot) {
		kt_ring_count(ring, KTRAIL_LOSS_LINK);
		return;
	}
	id = announce(entry, rule, via, callback->label);
	if (!follows) {
		if (id)
			write_fate(ring, id, waiting ? KTRAIL_LINK_MERGED : KTRAIL_LINK_REPEATS,
				   waiting);
		return;
	}
	*(struct link *)kt_map_value(&rule->map, slot) = (struct link){
		.time = ring->time,
		.site = callback->site,
		.task = current,
		.ancestry = { { key, ancestry.keys[0] }, ancestry.length + 1 },
		.id = id,
	};
	if (id) {
		kt_hook_observe(callback, rule->bit);
		kt_interest_get(rule);
	}
	kt_map_release(slot, id ? key : KT_MAP_FREE);
}

void kt_link_observe(struct kt_entry *entry, struct kt_rule *rule, const struct kt_handoff *handoff)
{
	struct kt_hook *callback = hook_of(handoff->callback);
	const u64 key = callback ? key_of(handoff->object, callback, handoff->cpu) : 0;
	u64 *slot = callback ? kt_map_find(&rule->map, key) : NULL;
	struct link *link = slot ? kt_map_value(&rule->map, slot) : NULL;
	u32 id = link ? READ_ONCE(link->id) : 0;

	if (!callback || (!link && handoff->action >= KT_CANCELS))
		return;
	if (handoff->action == KT_CANCELS) {
		WRITE_ONCE(link->time, kt_clock());
		WRITE_ONCE(link->cancelled, id);
		return;
	}
	if (handoff->action == KT_BATCHES) {
		write_fate(entry->cpu->rings[rule->session], id, KTRAIL_LINK_BATCHED, 0);
		return;
	}
	/* Whoever hands the work off anew, it is no longer that of the old link. */
	if (link && (handoff->action == KT_REPLACES || READ_ONCE(link->cancelled) == id)) {
		end_link(entry->cpu, rule, slot, key, KTRAIL_LINK_CANCELLED);
		id = 0;
	}
	if (!(id && handoff->action == KT_PASSES_ON) && is_traced(entry, rule) &&
	    !kt_handoff_is_housekeeping(rule, callback))
		hand_off(entry, rule, handoff->via, callback, key, id);
}

/* The slot of the link whose work this entry is, or NULL. */
static u64 *find_due(const struct kt_entry *entry, const struct kt_rule *rule, u64 *key)
{
	const unsigned long object = kt_source_word(&entry->source, 0);
	u64 *slot;

	*key = key_of(object, entry->hook, 0);
	slot = kt_map_find(&rule->map, *key);
	if (slot)
		return slot;
	*key = key_of(object, entry->hook, raw_smp_processor_id() + 1);
	return kt_map_find(&rule->map, *key);
}

bool kt_link_is_due(const struct kt_entry *entry, struct kt_rule *rule)
{
	u64 key;

	return !entry->source.instant && kt_interest_is_held(rule) && find_due(entry, rule, &key);
}

/* Exchanges the trees, and leaves each backlog where it is. */
static void swap_trees(struct kt_pending *a, struct kt_pending *b)
{
	swap(*a, *b);
	swap(a->backlog, b->backlog);
}

static void begin_work(struct kt_entry *entry, struct kt_rule *rule, struct work *work,
		       const struct link *link)
{
	const enum ktrail_context context = entry->source.origin.context;
	struct kt_shadow *shadow = entry->cpu->shadow;
	struct kt_pending *pending = &shadow->pending[rule->session];

	*work = (struct work){ link->ancestry, .above_outer = shadow->above_work[rule->session] };
	shadow->above_work[rule->session] = kt_shadow_open(shadow, rule->session);
	work->began_working = !(atomic_fetch_or(rule->bit, &shadow->working[context]) & rule->bit);
	work->began_graph = rule->graph &&
			    !(atomic_fetch_or(rule->bit, &shadow->inside) & rule->bit);
	/* Work that interrupts a pending tree which did not cause it must not be discarded with that. */
	if (context != KTRAIL_CONTEXT_TASK && pending->open &&
	    !(pending->linked && link->task == current))
		swap_trees(pending, &work->set_aside);
	/* The reader must meet the work after the hand-off, even if the CPUs' clocks differ a little. */
	if (kt_clock() <= link->time) {
		kt_shadow_pass_time(shadow, link->time);
		kt_ring_change_task(entry->cpu->rings[rule->session]);
	}
	kt_cpu_refresh(entry->cpu);
}

bool kt_link_start(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_call_data *data;
	struct link link;
	bool recorded;
	u64 key, *slot = find_due(entry, rule, &key);

	if (!slot || !take(rule, slot, key, &link))
		return false;
	data = kt_slow_push_data(entry, rule, sizeof(struct work));
	if (!data) {
		kt_interest_put(rule);
		return false;
	}
	data->flags = KT_CALL_FOLLOWED;
	entry->data_count++;
	begin_work(entry, rule, (void *)data->words, &link);
	write_step(entry, rule,
		   (struct ktrail_link_record){ .link = link.id, .step = KTRAIL_LINK_STARTS });
	recorded = kt_slow_record(entry, rule);
	mark_callers(entry->cpu->shadow, rule);
	return recorded;
}

void kt_link_finish(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		    const struct kt_source *source)
{
	struct kt_ring *ring = READ_ONCE(cpu->rings[rule->session]);
	struct kt_pending *pending = &cpu->shadow->pending[rule->session];
	struct work *work = (void *)data->words;

	if (!(data->flags & KT_CALL_FOLLOWED))
		return;
	if (work->set_aside.open && ring) {
		kt_chain_clear(ring->session->chain_pool, &pending->chain);
		swap_trees(pending, &work->set_aside);
	}
	cpu->shadow->above_work[rule->session] = work->above_outer;
	if (work->began_working)
		atomic_andnot(rule->bit, &cpu->shadow->working[source->origin.context]);
	if (work->began_graph)
		atomic_andnot(rule->bit, &cpu->shadow->inside);
	kt_interest_put(rule);
	kt_cpu_refresh(cpu);
}

int kt_links_alloc(struct kt_rule *rule, u32 bytes)
{
	return kt_map_alloc(&rule->map, bytes, sizeof(struct link));
}

#define for_each_link(rule, slot, key)                                                       \
	for (slot = (rule)->map.keys; slot < (rule)->map.keys + (rule)->map.slots; slot++)   \
		for (key = smp_load_acquire(slot); key != KT_MAP_FREE && key != KT_MAP_HELD; \
		     key = KT_MAP_FREE)

void kt_links_mark_hooks(struct kt_rule *rule, struct kt_hook_table *table)
{
	u64 key, *slot;

	for_each_link(rule, slot, key)
	{
		const struct link *link = kt_map_value(&rule->map, slot);
		struct kt_hook *hook = kt_hooks_probe(table, READ_ONCE(link->site));

		if (hook->site)
			kt_hook_observe(hook, rule->bit);
	}
}

void kt_links_sweep(struct kt_rule *rule, bool all)
{
	u64 key, *slot;

	for_each_link(rule, slot, key)
	{
		const struct link *link = kt_map_value(&rule->map, slot);
		const bool cancelled = READ_ONCE(link->cancelled) == READ_ONCE(link->id);
		unsigned long flags;
		struct kt_cpu *cpu;

		if (!all &&
		    !(cancelled && kt_duration(READ_ONCE(link->time), kt_clock()) > CANCEL_NS))
			continue;
		cpu = kt_cpu_enter(&flags);
		end_link(cpu, rule, slot, key,
			 cancelled ? KTRAIL_LINK_CANCELLED : KTRAIL_LINK_PENDING);
		kt_cpu_exit(cpu, flags);
	}
}
