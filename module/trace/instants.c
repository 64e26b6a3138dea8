// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches to the tracepoints that rules have selected. One probe serves them all, since they pass
 * nothing but words. Its data is the tracepoint's address, which the hook table knows as a site.
 *
 * Under kCFI a probe must have the tracepoint's exact type. There the probe is the empty stub that the
 * kernel has for each tracepoint, and ftrace hooks that.
 */
#include <linux/tracepoint.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "core/cpu.h"
#include "core/error.h"
#include "symbols/object.h"
#include "trace/call.h"
#include "trace/hooks.h"
#include "trace/instants.h"
#include "trace/source.h"

static const s16 word_offsets[] = { 0, 8, 16, 24, 32, 40, 48, 56, 64 };

/* The words past a tracepoint's last argument are whatever its caller has there. */
static noinline void probe(u64 site, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i,
			   u64 j, u64 k, u64 l)
{
	if (!kt_call_is_dismissed(site)) {
		const u64 words[KTRAIL_MAX_TRACEPOINT_WORDS] = { site, a, b, c, d, e, f,
								 g,    h, i, j, k, l };
		unsigned long *frame = __builtin_frame_address(0);
		struct kt_source source = {
			.origin = { frame + 1, READ_ONCE_NOCHECK(*frame) },
			.words = words,
			.offsets = word_offsets,
			.stacked = (unsigned long)(words + KT_ARCH_ARGUMENTS),
			.instant = true,
		};

		BUILD_BUG_ON(ARRAY_SIZE(word_offsets) < KT_ARCH_REGISTERS);
		kt_call_instant(site, &source);
	}
}

static void on_stub(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct kt_source source = kt_source_at_entry(fregs, KTRAIL_CONTEXT_TASK, 0);

	source.at_syscall = false;
	source.instant = true;
	if (!kt_call_is_dismissed(kt_arch_register(fregs, 0)))
		kt_call_instant(kt_arch_register(fregs, 0), &source);
}

/* An empty filter would hook everything, so the ops goes before its last address does. */
static int hook_stub(void *stub, bool on)
{
	const unsigned long site = kt_arch_site((unsigned long)stub);
	static struct ftrace_ops ops;
	static unsigned int count;
	int err;

	if (!on && !--count) {
		WARN_ON_ONCE(unregister_ftrace_function(&ops));
		kt_ftrace_reset(&ops);
		return 0;
	}
	err = site ? ftrace_set_filter_ip(&ops, site, !on, 0) : -EINVAL;
	if (!err && on && !count) {
		ops.func = on_stub;
		ops.flags |= KT_FTRACE_FLAGS | KT_FTRACE_ARGUMENTS;
		err = register_ftrace_function(&ops);
		if (err)
			kt_ftrace_reset(&ops);
	}
	count += on && !err;
	return err;
}

static void *probe_for(const struct tracepoint *tracepoint)
{
	return KT_CHECKS_TYPES ? kt_probestub(tracepoint) : (void *)probe;
}

static int attach(struct tracepoint *tracepoint)
{
	void *function = probe_for(tracepoint);
	int err = KT_CHECKS_TYPES ? hook_stub(function, true) : 0;

	if (err)
		return err;
	err = tracepoint_probe_register(tracepoint, function, tracepoint);
	if (err && KT_CHECKS_TYPES)
		hook_stub(function, false);
	return err;
}

static void detach(struct tracepoint *tracepoint)
{
	tracepoint_probe_unregister(tracepoint, probe_for(tracepoint), tracepoint);
	if (KT_CHECKS_TYPES)
		hook_stub(probe_for(tracepoint), false);
}

int kt_instants_update(struct netlink_ext_ack *ack)
{
	const struct kt_object *object;
	struct kt_symbol *symbol;
	int err = 0;

	kt_for_each_symbol(object, symbol) {
		struct tracepoint *tracepoint = (struct tracepoint *)symbol->site;

		if (!symbol->tracepoint || symbol->attached == kt_hooks_want(symbol))
			continue;
		if (symbol->attached)
			detach(tracepoint);
		else if (err || (err = attach(tracepoint)))
			continue;
		symbol->attached = !symbol->attached;
		cond_resched();
	}
	if (err && err != -ENOMEM && KT_CHECKS_TYPES)
		return kt_fail(ack, err, "under kCFI, tracepoints need Linux 6.5 and ftrace");
	return err ? kt_fail(ack, err, "the kernel refused a probe on a tracepoint") : 0;
}
