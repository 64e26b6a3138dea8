// SPDX-License-Identifier: GPL-2.0
/* The hooks in the kernel's unwinder. They are for every task, so they have an ftrace_ops apart. */
#include <linux/hash.h>

#include "compat/ftrace.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "trace/backtrace.h"

#define MOST_SITES 32
#define TRACE_BITS 10

static struct {
	unsigned long address;
	const struct kt_backtrace_hook *hook;
} sites[MOST_SITES];

const struct kt_backtrace_hook *kt_backtrace_crash_hooks;

static struct ftrace_ops ops;
static unsigned int count;
static struct kt_backtrace traces[1 << TRACE_BITS];

/* A task may change CPUs meanwhile, and an interrupt may take a trace of its own. */
struct kt_backtrace *kt_backtrace_state(enum kt_backtrace_kind kind, bool begin)
{
	const unsigned long owner = (unsigned long)current + kt_current_context() * 2 + kind;
	struct kt_backtrace *trace = &traces[hash_long(owner, TRACE_BITS)];

	if (begin)
		WRITE_ONCE(trace->owner, owner);
	return READ_ONCE(trace->owner) == owner ? trace : NULL;
}

static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *fregs)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		if (sites[i].address == ip) {
			sites[i].hook->on_entry(fregs);
			return;
		}
	}
}

static int add(const struct kt_symbols *symbols, const struct kt_backtrace_hook *hook)
{
	int err = 0;
	u32 at;

	for (at = kt_symbols_bucket(symbols, hook->name); at; at = symbols->all[at - 1].next) {
		const struct kt_symbol *symbol = &symbols->all[at - 1];

		if (err || !symbol->site || count == MOST_SITES ||
		    strcmp(kt_symbol_name(symbols, symbol), hook->name))
			continue;
		sites[count].address = symbol->site;
		sites[count++].hook = hook;
		err = ftrace_set_filter_ip(&ops, symbol->site, 0, 0);
	}
	return err;
}

int kt_backtrace_start(void)
{
	struct kt_object *kernel = list_first_entry(&kt_objects, struct kt_object, list);
	const struct kt_backtrace_hook *hook;
	int err;

	lockdep_assert_held(&kt_lock);
	if (count)
		return 0;
	err = kt_object_index(kernel);
	for (hook = kt_arch_backtrace_hooks; hook->name && !err; hook++)
		err = add(&kernel->symbols, hook);
	for (hook = kt_backtrace_crash_hooks; hook->name && !err; hook++)
		err = add(&kernel->symbols, hook);
	ops.func = on_entry;
	ops.flags |= KT_FTRACE_FLAGS | KT_FTRACE_ARGUMENTS;
	/* An empty filter would hook everything. */
	err = err ?: count ? register_ftrace_function(&ops) : 0;
	if (err) {
		kt_ftrace_reset(&ops);
		count = 0;
	}
	return err;
}

void kt_backtrace_stop(void)
{
	lockdep_assert_held(&kt_lock);
	if (!count)
		return;
	WARN_ON_ONCE(unregister_ftrace_function(&ops));
	kt_ftrace_reset(&ops);
	count = 0;
}
