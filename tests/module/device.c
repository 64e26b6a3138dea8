// SPDX-License-Identifier: GPL-2.0
/* /dev/ktrail-test: calls a function of known shape on request. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

#include "request.h"
#include "shapes.h"

#define STACK_FILE "ktrail-test-stack"

static const struct shape shapes[] = {
	{ "leaf", shape_leaf },
	{ "nest", shape_outer },
	{ "recurse", shape_recurse },
	{ "tail", shape_tail },
	{ "delay", shape_delay },
	{ "sleep", shape_sleep, .sleeps = true },
	{ "wait", shape_wait, .sleeps = true },
	{ "tail-wait", shape_tail_wait, .sleeps = true },
	{ "waiters", call_waiters },
	{ "release", call_release },
	{ "stack", shape_stack },
	{ "ten", call_ten },
	{ "varargs", call_varargs },
	{ "wide", call_wide },
	{ "namesakes", call_namesakes },
	{ "clones", call_clones },
	{ "split", shape_split },
	{ "hidden", call_hidden },
	{ "stall", shape_stall, .sleeps = true },
	{ "crowd", shape_crowd },
	{ "probe", call_probe },
	{ "persist", call_persist },
	{ "warn", shape_warn },
	{ "dump", shape_dump },
	{ "oops", shape_oops },
	{ "locks", shape_locks, .sleeps = true },
	{ "use-freed", shape_use_freed, .sleeps = true },
	{ "caller", shape_caller },
	{ "begin", event_begin },
	{ "end", event_end },
	{ "pair", event_pair },
	{ "event-ten", event_ten },
	{ "parts", call_parts, .sleeps = true },
	{ "handoff", handoff_wait, .sleeps = true },
	{ "handoff-brief", call_handoff_briefly, .sleeps = true },
	{ "handoff-fates", call_handoff_fates, .sleeps = true },
	{ "handoff-lock", call_handoff_lock, .sleeps = true },
	{ "handoff-timer", call_handoff_timer, .sleeps = true },
	{ "handoff-spin", handoff_spin, .sleeps = true },
	{ "nmi", nmi_send, .sleeps = true },
	{ "ticker-start", ticker_start, .sleeps = true },
	{ "ticker-gap", ticker_gap },
	{ "ticker-stop", ticker_stop, .sleeps = true },
};

static const struct shape *shape_named(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shapes); i++)
		if (!strcmp(shapes[i].name, name))
			return &shapes[i];
	return NULL;
}

static long test_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct test_request __user *user = (void __user *)address;
	struct test_request request;
	struct job job;
	int err;

	if (command != TEST_CALL)
		return -ENOTTY;
	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	request.shape[sizeof(request.shape) - 1] = 0;
	request.path[sizeof(request.path) - 1] = 0;

	job = (struct job){ shape_named(request.shape), request.count, request.arg };
	if (!job.shape)
		return -ENOENT;
	err = path_run(request.path, &job);
	return err ?: put_user(job.result, &user->result);
}

static const struct file_operations test_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = test_ioctl,
};

static struct miscdevice test_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ktrail-test",
	.fops = &test_fops,
};

static int __init test_init(void)
{
	int err;

	ticker_init();
	if (!proc_create_single(STACK_FILE, 0400, NULL, show_saved_stack))
		return -ENOMEM;
	err = nmi_init();
	if (err)
		goto remove_file;
	err = handoffs_init();
	if (err)
		goto shutdown_nmi;
	err = misc_register(&test_device);
	if (!err)
		return 0;

	handoffs_shutdown();
shutdown_nmi:
	nmi_shutdown();
remove_file:
	remove_proc_entry(STACK_FILE, NULL);
	return err;
}

static void __exit test_exit(void)
{
	misc_deregister(&test_device);
	handoffs_shutdown();
	nmi_shutdown();
	remove_proc_entry(STACK_FILE, NULL);
	ticker_stop(0);
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Functions of known shape, for ktrail's tests");
