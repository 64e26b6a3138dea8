// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the page by which the reader of a crash dump finds the module's data. It says where things
 * lie in the structs that the module uses anyway, so it is right whenever the machine is stopped.
 */
#include <linux/io.h>
#include <linux/jiffies.h>
#include <linux/utsname.h>

#include "core/chain.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "crash/dump.h"
#include "crash/paging.h"
#include "symbols/label.h"
#include "symbols/layout.h"
#include "symbols/target.h"
#include "trace/hooks.h"

#define MEMBER(type, member) \
	((struct ktrail_member){ offsetof(struct type, member), sizeof_field(struct type, member) })
#define LIST(head, type) \
	((struct ktrail_dump_list){ (unsigned long)(head), offsetof(struct type, list) })

/* The first of two pages. The other is the page tables'. */
static struct ktrail_dump *dump;
static struct kt_shadow crashed;

static void __init describe_sessions(void)
{
#ifdef CONFIG_SMP
	dump->cpus.offsets = (unsigned long)__per_cpu_offset;
#else
	dump->cpus.offsets = (unsigned long)dump + PAGE_SIZE - sizeof(long); /* which stays 0 */
#endif
	dump->cpus.rings = (unsigned long)per_cpu_ptr(&kt_cpus, 0)->rings - per_cpu_offset(0);
	dump->cpus.count = nr_cpu_ids;
	dump->ring.page = MEMBER(kt_ring, page);
	dump->ring.head = MEMBER(kt_ring, head);
	dump->ring.session = MEMBER(kt_ring, session);
	dump->session.ring_size = MEMBER(kt_session, ring_size);
	dump->session.table_size = MEMBER(kt_session, table_size);
	dump->session.page = MEMBER(kt_session, page);
	dump->session.stacks = MEMBER(kt_session, stacks);
	dump->session.chain_pool = MEMBER(kt_session, chain_pool);
	dump->hooks.table = (unsigned long)&kt_hook_table;
	dump->hooks.count = MEMBER(kt_hook_table, count);
	dump->rule.all = (unsigned long)kt_rules;
	dump->rule.targets = LIST(offsetof(struct kt_rule, targets), kt_target);
	dump->rule.sessions = MEMBER(kt_rule, session_bit);
	dump->rule.follow = MEMBER(kt_rule, follow);
	dump->rule.profile = MEMBER(kt_rule, profile);
	dump->rule.target_text = MEMBER(kt_target, text[0]);
}

static void __init describe_names(void)
{
	BUILD_BUG_ON(offsetof(struct kt_label, node));
	dump->label.buckets = (unsigned long)kt_labels;
	dump->label.bucket_count = ARRAY_SIZE(kt_labels);
	dump->label.next = MEMBER(kt_label, node.next);
	dump->label.id = MEMBER(kt_label, id);
	dump->label.module = MEMBER(kt_label, module);
	dump->label.name = MEMBER(kt_label, name[0]);
	dump->layout.all = LIST(&kt_layouts, kt_layout);
	dump->layout.tag = MEMBER(kt_layout, tag);
	dump->layout.size = MEMBER(kt_layout, size);
	dump->layout.bytes = MEMBER(kt_layout, bytes[0]);
}

static void __init describe_stacks(void)
{
	dump->stack.chunk_bits = MEMBER(kt_stacks, chunk_bits);
	dump->stack.chunk_count = MEMBER(kt_stacks, most_chunks);
	dump->stack.chunks = MEMBER(kt_stacks, chunks[0]);
	dump->stack.nodes = MEMBER(kt_stack_chunk, nodes[0]);
	dump->stack.id = MEMBER(kt_stack_node, id);
	dump->stack.callee = MEMBER(kt_stack_node, callee);
	dump->stack.ip = MEMBER(kt_stack_node, ip);
	dump->stack.exact = MEMBER(kt_stack_node, exact);
	dump->stack.label = MEMBER(kt_stack_node, label);
	dump->stack.offset = MEMBER(kt_stack_node, offset);
}

static void __init describe_objects(void)
{
	dump->object.all = LIST(&kt_objects, kt_object);
	dump->object.text_base = KT_TEXT_BASE;
	dump->object.module = MEMBER(kt_object, module);
	dump->object.extents = MEMBER(kt_object, symbols.extents);
	dump->object.extent_count = MEMBER(kt_object, symbols.extent_count);
	dump->object.names = MEMBER(kt_object, symbols.names);
	dump->object.extent.size = sizeof(struct kt_extent);
	dump->object.start = MEMBER(kt_extent, start);
	dump->object.size = MEMBER(kt_extent, size);
	dump->object.name = MEMBER(kt_extent, name);
	dump->object.module_name = MEMBER(module, name[0]);
	dump->object.symbols = MEMBER(module, kallsyms);
	dump->object.symtab = MEMBER(mod_kallsyms, symtab);
	dump->object.symbol_count = MEMBER(mod_kallsyms, num_symtab);
	dump->object.strtab = MEMBER(mod_kallsyms, strtab);
}

static void __init describe_shadows(void)
{
	dump->shadow.pool = (unsigned long)&kt_shadows;
	dump->shadow.crashed = (unsigned long)&crashed;
	dump->shadow.index = MEMBER(kt_pool, index);
	dump->shadow.count = MEMBER(kt_pool, count);
	dump->shadow.pages = MEMBER(kt_pool_index, pages[0]);
	dump->shadow.per_page = KT_POOL_PER_PAGE;
	dump->shadow.item = offsetof(struct kt_pool_item, memory);
	dump->shadow.owner = MEMBER(kt_pool_item, key);
	dump->shadow.orphan = MEMBER(kt_shadow, orphan);
	dump->shadow.task = MEMBER(kt_shadow, task);
	dump->shadow.key = MEMBER(kt_shadow, key);
	dump->shadow.cpu = MEMBER(kt_shadow, cpu);
	dump->shadow.off_cpu = MEMBER(kt_shadow, state);
	dump->shadow.left = MEMBER(kt_shadow, left);
	dump->shadow.blocked = MEMBER(kt_shadow, blocked);
	dump->shadow.depth = MEMBER(kt_shadow, depth);
	dump->shadow.open = MEMBER(kt_shadow, open[0][0]);
	dump->shadow.labels = MEMBER(kt_shadow, labels[0]);
	dump->shadow.frames = MEMBER(kt_shadow, frames[0]);
	dump->shadow.sessions = MEMBER(kt_frame, sessions);
	dump->shadow.context = MEMBER(kt_frame, context);
	dump->shadow.pending = MEMBER(kt_shadow, pending[0]);
	dump->shadow.backlog = MEMBER(kt_pending, backlog.chain.first);
	dump->shadow.tree = MEMBER(kt_pending, chain.first);
	dump->shadow.tree_open = MEMBER(kt_pending, open);
	dump->shadow.pid = MEMBER(task_struct, tgid);
	dump->shadow.tid = MEMBER(task_struct, pid);
	dump->shadow.comm = MEMBER(task_struct, comm[0]);
}

static void __init describe_chains(void)
{
	BUILD_BUG_ON(KT_CHAIN_PAGE != KTRAIL_BLOCK_SIZE);
	dump->chain.pool_size = MEMBER(kt_chain_pool, size);
	dump->chain.next = MEMBER(kt_chain_page, next);
	dump->chain.used = MEMBER(kt_chain_page, used);
	dump->chain.first_event = sizeof(struct kt_chain_page);
	dump->chain.instant = KT_EVENT_INSTANT;
	dump->chain.callee = KT_EVENT_CALLEE;
	dump->chain.time = MEMBER(kt_event, time);
	dump->chain.head = MEMBER(kt_event, head);
	dump->chain.stack = MEMBER(kt_event, stack);
	dump->chain.size = MEMBER(kt_event, size);
	dump->chain.cpu = MEMBER(kt_event, cpu);
	dump->chain.flags = MEMBER(kt_event, flags);
	dump->chain.user_words = MEMBER(kt_event, user_words);
	dump->chain.body = MEMBER(kt_event, body[0]);
}

void kt_dump_refresh(u32 cost_inside, u32 cost_whole)
{
	const struct new_utsname *names = init_utsname();
	unsigned long flags;

	strscpy(dump->release, names->release, sizeof(dump->release));
	strscpy(dump->machine, names->machine, sizeof(dump->machine));
	strscpy(dump->host, names->nodename, sizeof(dump->host));
	dump->cost_inside = cost_inside;
	dump->cost_whole = cost_whole;
	kt_arch_describe_paging(&dump->paging, (void *)dump + PAGE_SIZE);
	local_irq_save(flags);
	dump->clocks = (struct ktrail_dump_clocks){
		.records = kt_clock(),
		.log = cpu_clock(smp_processor_id()),
		.wall = ktime_get_real_ns(),
		.jiffies = get_jiffies_64(),
		.jiffy = TICK_NSEC,
		.jiffies_address = (unsigned long)&jiffies_64,
	};
	local_irq_restore(flags);
}

/* The panic that follows an oops finds no calls, and must not take the oops's place. */
void kt_dump_keep_calls(const struct kt_shadow *shadow)
{
	if (memchr_inv(shadow->open, 0, sizeof(shadow->open)))
		crashed = *shadow;
}

void kt_dump_note_panic(void)
{
	dump->clocks.panic = kt_clock();
}

int __init kt_dump_init(void)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO;

	BUILD_BUG_ON(sizeof(*dump) + sizeof(long) > SZ_4K);
	dump = (void *)(__get_free_pages(gfp | __GFP_DMA32 | __GFP_NOWARN | __GFP_NORETRY, 1) ?:
				__get_free_pages(gfp, 1));
	if (!dump)
		return -ENOMEM;
	describe_sessions();
	describe_names();
	describe_stacks();
	describe_objects();
	describe_shadows();
	describe_chains();
	kt_dump_refresh(0, 0);
	dump->self = virt_to_phys(dump);
	dump->abi = KTRAIL_ABI;
	dump->size = sizeof(*dump);
	smp_wmb(); /* whoever finds the magic finds the rest */
	memcpy(dump->magic, KTRAIL_DUMP_MAGIC, sizeof(dump->magic));
	return 0;
}

void kt_dump_exit(void)
{
	memzero_explicit(dump->magic, sizeof(dump->magic));
	free_pages((unsigned long)dump, 1);
}
