/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of uprobes. */
#include <linux/uprobes.h>

#ifdef KT_HAVE_UPROBE_HANDLE
#define KT_UPROBE_FILTER_ARGUMENTS(consumer, mm) \
	struct uprobe_consumer *consumer, struct mm_struct *mm
#define kt_uprobe_register(inode, offset, consumer) uprobe_register(inode, offset, 0, consumer)
#define kt_uprobe_unregister(handle, inode, offset, consumer) \
	uprobe_unregister_nosync(handle, consumer)
#define kt_uprobe_unregister_sync() uprobe_unregister_sync()
#else
#define KT_UPROBE_FILTER_ARGUMENTS(consumer, mm) \
	struct uprobe_consumer *consumer, enum uprobe_filter_ctx context, struct mm_struct *mm
#define kt_uprobe_register(inode, offset, consumer) \
	(ERR_PTR(uprobe_register(inode, offset, consumer)) ?: (consumer))
#define kt_uprobe_unregister(handle, inode, offset, consumer) \
	uprobe_unregister(inode, offset, consumer)
#define kt_uprobe_unregister_sync() ((void)0)
#endif

/* Whether the kernel takes an address space's breakpoints for its own. */
#define kt_mm_has_uprobes(mm) test_bit(MMF_HAS_UPROBES, (const unsigned long *)&(mm)->flags)

#ifndef KT_HAVE_INODE_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

/* The last parameter of the sched_process_exit tracepoint. */
#ifdef KT_HAVE_EXIT_GROUP_DEAD
#define KT_GROUP_DEAD , bool group_dead
#else
#define KT_GROUP_DEAD
#endif

/* The last parameter of a handler. */
#ifdef KT_HAVE_UPROBE_DATA
#define KT_UPROBE_DATA , __u64 *data
#else
#define KT_UPROBE_DATA
#endif

/* The current task's user calls that have return probes of other tracers, innermost first. */
#ifdef CONFIG_UPROBES
#define kt_for_each_return_probe(instance)                                                  \
	for (instance = current->utask ? current->utask->return_instances : NULL; instance; \
	     instance = instance->next)
#else
struct return_instance {
	unsigned long func, stack, orig_ret_vaddr;
};

#define kt_for_each_return_probe(instance) for (instance = NULL; instance;)
#endif
