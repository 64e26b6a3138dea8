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

/* The last parameter of both handlers. */
#ifdef KT_HAVE_UPROBE_DATA
#define KT_UPROBE_DATA , __u64 *data
#else
#define KT_UPROBE_DATA
#endif

/* The current task's user calls whose return addresses the kernel has replaced, innermost first. */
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
