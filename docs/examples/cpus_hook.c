// SPDX-License-Identifier: GPL-2.0
/* Logs who reads a list of CPUs from sysfs, through which attribute, and what they get. */
#include <linux/device.h>
#include <ktrail/hook.h>

static void before(struct ktrail_call *call, struct device *dev, struct device_attribute *attr,
		   char *buf)
{
	ktrail_print_stack(call);
	pr_info("attr->show=%ps attr->store=%ps\n", attr->show, attr->store);
}

static void after(struct ktrail_call *call, ssize_t length, struct device *dev,
		  struct device_attribute *attr, char *buf)
{
	pr_info("buf=\"%*pE\" after %llu ns\n", length > 0 ? (int)length : 0, buf,
		call->duration_ns);
}

KTRAIL_HOOK(cpus, "show_cpus_attr", before, after, ssize_t, struct device *,
	    struct device_attribute *, char *);
module_ktrail_hook(cpus);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("An example of a ktrail hook");
