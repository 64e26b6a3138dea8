// SPDX-License-Identifier: GPL-2.0
/* Handlers on the test module's shapes. What they have seen is in this module's parameters. */
#include <linux/sched.h>
#include <ktrail/hook.h>

static char *function = "shape_leaf";
static unsigned long entries, returns, results, cookies, longest, weighed, exits;
static bool stacks;
module_param(function, charp, 0444);
module_param(stacks, bool, 0444);
module_param(entries, ulong, 0444);
module_param(returns, ulong, 0444);
module_param(results, ulong, 0444);
module_param(cookies, ulong, 0444);
module_param(longest, ulong, 0444);
module_param(weighed, ulong, 0444);
module_param(exits, ulong, 0444);

static void chosen_entry(struct ktrail_call *call, u64 x)
{
	entries++;
	call->cookie = x + 1000;
	/* Neither the function nor the other handler may see this. */
	call->arguments[0] = 0;
}

static void chosen_return(struct ktrail_call *call, u64 result, u64 x)
{
	returns++;
	results += result;
	cookies += call->cookie == x + 1000;
	longest = max_t(u64, longest, call->duration_ns);
	call->result = 0;
	if (stacks)
		ktrail_print_stack(call);
}

static void ten_return(struct ktrail_call *call, u64 result, u64 a, u64 b, u64 c, u64 d, u64 e,
		       u64 f, u64 g, u64 h, u64 i, u64 j)
{
	weighed = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

static void exit_entry(struct ktrail_call *call, int code)
{
	exits += code == 77 << 8;
}

KTRAIL_HOOK(chosen, "", chosen_entry, chosen_return, u64, u64);
KTRAIL_HOOK(ten, "ktrail_test:shape_ten", NULL, ten_return, u64, u64, u64, u64, u64, u64, u64, u64,
	    u64, u64, u64);
KTRAIL_VOID_HOOK(ending, "do_group_exit", exit_entry, NULL, int);

static void detach_all(void)
{
	ktrail_detach(&chosen);
	ktrail_detach(&ten);
	ktrail_detach(&ending);
}

static int __init attach_all(void)
{
	int err;

	chosen.function = function;
	err = ktrail_attach(&chosen) ?: ktrail_attach(&ten) ?: ktrail_attach(&ending);
	if (!err && ktrail_attach(&ten) != -EALREADY)
		err = -EPROTO;
	if (err)
		detach_all();
	return err;
}

module_init(attach_all);
module_exit(detach_all);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Tests the C interface of ktrail");
