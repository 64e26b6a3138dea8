// SPDX-License-Identifier: GPL-2.0
/* ktrail hooks kernel functions by name and records their calls. docs/module.md tells how. */
#include <linux/module.h>
#include <linux/suspend.h>

#include "control/device.h"
#include "control/modules.h"
#include "control/netlink.h"
#include "control/session.h"
#include "control/standing.h"
#include "control/tracing.h"
#include "core/clock.h"
#include "core/lock.h"
#include "core/rule.h"
#include "core/worker.h"
#include "crash/dump.h"
#include "crash/oops.h"
#include "unwind/unwind.h"

/* Hibernation returns twice from some calls, and never from others. */
static int on_power(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE)
		kt_rule_pause(true);
	else if (event == PM_POST_HIBERNATION || event == PM_POST_RESTORE)
		kt_rule_pause(false);
	mutex_lock(&kt_lock);
	kt_clock_suspend(event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE ||
			 event == PM_SUSPEND_PREPARE);
	mutex_unlock(&kt_lock);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power };

static int __init ktrail_init(void)
{
	int err;

	kt_arch_unwind_init();
	err = kt_worker_init(kt_tracing_work);
	if (err)
		return err;
	err = register_pm_notifier(&power_notifier);
	if (err)
		goto no_notifier;
	err = kt_dump_init();
	if (err)
		goto no_dump;
	kt_oops_init();
	err = kt_session_init();
	if (err)
		goto no_sessions;
	err = kt_modules_init();
	if (err)
		goto no_modules;
	err = kt_standing_init();
	if (err)
		goto no_device;
	err = kt_device_init();
	if (err)
		goto no_device;
	err = kt_netlink_init();
	if (!err)
		return 0;

	kt_device_exit();
no_device:
	kt_standing_exit();
	kt_tracing_exit();
	kt_modules_exit();
no_modules:
	kt_session_exit();
no_sessions:
	kt_oops_exit();
	kt_dump_exit();
no_dump:
	unregister_pm_notifier(&power_notifier);
no_notifier:
	kt_worker_exit();
	return err;
}

static void __exit ktrail_exit(void)
{
	kt_netlink_exit();
	kt_device_exit();
	kt_standing_exit();
	kt_tracing_exit();
	kt_modules_exit();
	kt_session_exit();
	kt_oops_exit();
	kt_dump_exit();
	unregister_pm_notifier(&power_notifier);
	kt_worker_exit();
}

module_init(ktrail_init);
module_exit(ktrail_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Stacks, latencies and call trees of kernel functions, by name");
MODULE_VERSION(KTRAIL_VERSION);
