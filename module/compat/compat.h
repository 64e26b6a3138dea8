/* SPDX-License-Identifier: GPL-2.0 */
/* The module is written for the newest kernel; this makes older ones look like it. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include "compat/features.h"

#ifndef CONFIG_DYNAMIC_FTRACE
#error "ktrail needs a kernel with CONFIG_DYNAMIC_FTRACE"
#endif
/* Without it the kernel leaves __switch_to hookable, which returns in another task. */
#ifndef CONFIG_FUNCTION_GRAPH_TRACER
#error "ktrail needs a kernel with CONFIG_FUNCTION_GRAPH_TRACER"
#endif
#ifndef CONFIG_KALLSYMS
#error "ktrail needs a kernel with CONFIG_KALLSYMS"
#endif
#ifndef CONFIG_SYSFS
#error "ktrail needs a kernel with CONFIG_SYSFS"
#endif

#ifdef __ASSEMBLY__

#include <asm/unwind_hints.h>

#ifndef UNWIND_HINT_TYPE_UNDEFINED
/* Not UNWIND_HINT_EMPTY: that marks a clean end, and livepatch would trust the cut stack. */
#define UNWIND_HINT_UNDEFINED UNWIND_HINT type = UNWIND_HINT_TYPE_CALL end = 0
#endif

#else

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/uprobes.h>

#ifndef KT_HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

/* Whether a task that has begun to leave a CPU is still there. With one CPU, we would not run. */
static inline bool kt_task_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with the scheduler's release in finish_task(): all that the task did is visible. */
	return smp_load_acquire(&task->on_cpu);
#else
	return false;
#endif
}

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

/* The current task's user calls whose return addresses the kernel has replaced, innermost first. */
#ifdef CONFIG_UPROBES
#define kt_for_each_return_probe(instance)                                                  \
	for (instance = current->utask ? current->utask->return_instances : NULL; instance; \
	     instance = instance->next)
#else
struct return_instance {
	unsigned long stack, orig_ret_vaddr;
};

#define kt_for_each_return_probe(instance) for (instance = NULL; instance;)
#endif

#ifndef arch_ftrace_regs
#define arch_ftrace_regs(fregs) (fregs)
#endif

#endif
#endif
