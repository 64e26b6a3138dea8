/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace, the scheduler, and small helpers. */
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/sched.h>

#ifdef KT_HAVE_PANIC_NOTIFIER
#include <linux/panic_notifier.h>
#endif

#ifndef KT_HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#define kt_ftrace_pt_regs(fregs) (fregs)
#elif defined(arch_ftrace_regs)
#define kt_ftrace_pt_regs(fregs) (&arch_ftrace_regs(fregs)->regs)
#else
#define kt_ftrace_pt_regs(fregs) (&(fregs)->regs)
#endif

/* PERMANENT makes kernel.ftrace_enabled=0 an error, where it would otherwise be silence. */
#ifdef KT_HAVE_RECURSION_SAFE
#define KT_FTRACE_FLAGS (FTRACE_OPS_FL_PERMANENT | FTRACE_OPS_FL_RECURSION_SAFE)
#else
#define KT_FTRACE_FLAGS FTRACE_OPS_FL_PERMANENT
#endif

/* For a large variable on the hot path, which a hardened kernel would otherwise clear first. */
#if __has_attribute(__uninitialized__)
#define KT_UNINITIALIZED __attribute__((__uninitialized__))
#else
#define KT_UNINITIALIZED
#endif

/* For a callback that reads a function's arguments, or changes them. */
#ifdef KT_HAVE_FTRACE_REGS
#define KT_FTRACE_ARGUMENTS 0
#else
#define KT_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#endif

#ifdef X86_FEATURE_CALL_DEPTH
#define kt_tracks_call_depth() cpu_feature_enabled(X86_FEATURE_CALL_DEPTH)
#else
#define kt_tracks_call_depth() false
#endif

/* The symbol of printk(). */
#ifdef printk
#define KT_PRINTK "_printk"
#else
#define KT_PRINTK "printk"
#endif

#ifdef KT_HAVE_SCS_IS_ENABLED
#define kt_has_shadow_call_stack() scs_is_enabled()
#else
#define kt_has_shadow_call_stack() IS_ENABLED(CONFIG_SHADOW_CALL_STACK)
#endif

#ifdef KT_LACKS_FREE_FILTER
/* It is not exported, but an empty filter takes no memory either. */
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
#endif

/* The last parameter of the sched_switch tracepoint, and its value. */
#if defined(KT_HAVE_SWITCH_STATE)
#define KT_PREV_STATE , unsigned int prev_state
#define kt_prev_state(prev) prev_state
#elif defined(KT_HAVE_HIDDEN_STATE)
#define KT_PREV_STATE
#define kt_prev_state(prev) READ_ONCE((prev)->__state)
#else
#define KT_PREV_STATE
#define kt_prev_state(prev) READ_ONCE((prev)->state)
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

#ifndef KT_HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef KT_HAVE_SNAPSHOT_ID
#define ktime_get_snapshot_id(clock, snapshot) ktime_get_snapshot(snapshot)
#endif

/* Whether a function that is called through a pointer must have exactly that pointer's type. */
#define KT_CHECKS_TYPES (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))

#ifdef KT_HAVE_PROBESTUB
#define kt_probestub(tracepoint) ((tracepoint)->probestub)
#else
#define kt_probestub(tracepoint) NULL
#endif

#ifndef in_hardirq
#define in_hardirq() in_irq()
#endif

#ifndef unsafe_memcpy
#define unsafe_memcpy(to, from, size, why) memcpy(to, from, size)
#endif

#ifdef CONFIG_X86_KERNEL_IBT
#include <asm/ibt.h>
#define KT_ENDBR_SIZE ENDBR_INSN_SIZE
#else
#define KT_ENDBR_SIZE 0
#endif
