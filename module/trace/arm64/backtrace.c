// SPDX-License-Identifier: GPL-2.0
/*
 * Lets the kernel's stack traces see through hooked calls. Its unwinder cannot be hooked here, but
 * the functions that start it and those that take its addresses can. For each trampoline that one of
 * the latter is given, this follows the same frame records to the next hooked call.
 */
#include "arch.h"
#include "core/cpu.h"
#include "core/nofault.h"
#include "core/shadow.h"
#include "trace/backtrace.h"

#define ARGUMENT(type, fregs, n) ((type)kt_arch_register(fregs, n))

/* Added to a record's address: the trace starts at the trampoline itself, which is in no record. */
#define AT_TRAMPOLINE 1

/* The current task's own trace has no record yet: it starts wherever the unwinder is. */
static void begin(enum kt_backtrace_kind kind, struct task_struct *task, const struct pt_regs *regs)
{
	struct kt_backtrace *trace = kt_backtrace_state(kind, true);

	trace->task = task = task ?: current;
	trace->address = regs ? regs->regs[29] : task == current ? 0 : thread_saved_fp(task);
	if (regs && regs->pc == KT_TRAMPOLINE)
		trace->address |= AT_TRAMPOLINE;
}

static void on_save(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_SAVED, NULL, NULL);
}

static void on_save_task(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_SAVED, ARGUMENT(struct task_struct *, fregs, 0), NULL);
}

static void on_save_registers(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_SAVED, NULL, ARGUMENT(struct pt_regs *, fregs, 0));
}

static void on_perf(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_SAVED, NULL, ARGUMENT(struct pt_regs *, fregs, 1));
}

static void on_show_stack(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_PRINTED, ARGUMENT(struct task_struct *, fregs, 0), NULL);
}

static void on_dump_backtrace(struct ftrace_regs *fregs)
{
	begin(KT_BACKTRACE_PRINTED, ARGUMENT(struct task_struct *, fregs, 1),
	      ARGUMENT(struct pt_regs *, fregs, 0));
}

/* The link register belongs to the function at the top of the stack. */
static void on_show_registers(struct ftrace_regs *fregs)
{
	kt_backtrace_state(KT_BACKTRACE_PRINTED, true)->address =
		ARGUMENT(struct pt_regs *, fregs, 0)->sp - sizeof(long);
}

static bool is_exception(unsigned long record)
{
	const struct pt_regs *regs = kt_arch_frame_registers(record);
	unsigned long sp;

	return regs && kt_read_nofault(&sp, (unsigned long)&regs->sp, sizeof(sp), false) &&
	       kt_arch_confirms_registers(regs, sp);
}

/* Moves past the next record of a hooked call, and returns that call's frame. */
static const struct kt_frame *next_frame(const struct kt_shadow *shadow, unsigned long *at)
{
	unsigned int left = THREAD_SIZE / (2 * sizeof(long));
	unsigned long words[2];

	while (left-- && kt_read_nofault(words, *at, sizeof(words), false)) {
		const unsigned long record = *at, address = kt_arch_kernel_address(words[1]);
		const struct kt_frame *frame = kt_shadow_frame_above(shadow, (long *)record + 1);

		*at = words[0];
		if (address == KT_TRAMPOLINE)
			return frame;
		/* Another tracer may have swapped ours, and the kernel sees through that. */
		if (frame && *at - record > (unsigned long)frame->slot - record &&
		    !kt_arch_follows_call(address) && !is_exception(record))
			return frame;
	}
	return NULL;
}

/* @unwinder is the record of the kernel's unwinder. */
static void mend(enum kt_backtrace_kind kind, unsigned long *address, unsigned long unwinder)
{
	struct kt_backtrace *trace = kt_backtrace_state(kind, false);
	const struct kt_shadow *shadow;
	const struct kt_frame *frame;
	unsigned long flags, at;
	u32 was;

	if (!trace)
		return;
	if (trace->address & AT_TRAMPOLINE) {
		trace->address -= AT_TRAMPOLINE;
		return;
	}
	was = kt_cpu_enter_nested(&flags);
	at = READ_ONCE(trace->address) ?: unwinder;
	shadow = kt_shadow_find(READ_ONCE(trace->task));
	frame = shadow ? next_frame(shadow, &at) : NULL;
	if (frame)
		*address = READ_ONCE(frame->ret);
	WRITE_ONCE(trace->address, at ?: sizeof(long));
	kt_cpu_exit_nested(was, flags);
}

static void mend_link_register(unsigned long *address)
{
	const struct kt_backtrace *trace = kt_backtrace_state(KT_BACKTRACE_PRINTED, false);
	unsigned long flags;
	const u32 was = kt_cpu_enter_nested(&flags);
	const struct kt_shadow *shadow = trace ? kt_shadow_find(current) : NULL;
	const struct kt_frame *frame =
		shadow ? kt_shadow_frame_above(shadow, (void *)trace->address) : NULL;

	if (frame)
		*address = frame->ret;
	kt_cpu_exit_nested(was, flags);
}

/* A stack_trace_consume_fn. */
static void on_consume(struct ftrace_regs *fregs)
{
	unsigned long *arguments = kt_arch_saved(fregs, KT_FREGS_X0);

	if (arguments[1] == KT_TRAMPOLINE)
		mend(KT_BACKTRACE_SAVED, &arguments[1], kt_arch_frame_pointer(fregs));
}

/* The function that prints each line has other arguments from one version to the next. */
static void on_printk(struct ftrace_regs *fregs)
{
	unsigned long *arguments = kt_arch_saved(fregs, KT_FREGS_X0);
	const char *format = (const char *)arguments[0];

	if (arguments[1] == KT_TRAMPOLINE && str_has_prefix(format, "lr : %pS"))
		mend_link_register(&arguments[1]);
	else if (arguments[2] == KT_TRAMPOLINE && str_has_prefix(format, "%s %pS"))
		mend(KT_BACKTRACE_PRINTED, &arguments[2],
		     *(unsigned long *)kt_arch_frame_pointer(fregs));
}

const struct kt_backtrace_hook kt_arch_backtrace_hooks[] = {
	{ "stack_trace_save", on_save },
	{ "stack_trace_save_tsk", on_save_task },
	{ "stack_trace_save_regs", on_save_registers },
	{ "__get_wchan", on_save_task },
	{ "perf_callchain_kernel", on_perf },
	{ "stack_trace_consume_entry", on_consume },
	{ "stack_trace_consume_entry_nosched", on_consume },
	{ "get_wchan_cb", on_consume },
	{ "callchain_trace", on_consume },
	{ "show_stack", on_show_stack },
	{ "dump_backtrace", on_dump_backtrace },
	{ "__show_regs", on_show_registers },
	{ KT_PRINTK, on_printk },
	{},
};
