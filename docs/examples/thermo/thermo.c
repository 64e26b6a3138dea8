// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for a made-up thermometer, with bugs to find; docs/driver.md finds them. fault=1, 2 or 3
 * breaks the hardware. /dev/thermo takes "limit N", "cal" and "off", and gives the temperature.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/uaccess.h>

/* The compiler would fold a driver as small as this one into a few functions. */
#if __has_attribute(noipa)
#define separate __attribute__((noipa))
#else
#define separate noinline __used
#endif

#define THERMO_ID 0x7e

struct sensor {
	int celsius;
};

struct thermo {
	struct sensor *sensor;
	int offset[2];
	int limit;
};

static int fault;
module_param(fault, int, 0644);

static struct sensor sensor = { .celsius = 21 };
static struct thermo thermo = { .sensor = &sensor, .limit = 80 };
static int readings;
static struct platform_device *device;

static separate int thermo_load_trim(struct thermo *t)
{
	return READ_ONCE(fault) == 2 ? -ENODEV : 0;
}

static separate int thermo_read_id(struct thermo *t)
{
	return fault == 1 ? -ETIMEDOUT : THERMO_ID;
}

static separate int thermo_reset(struct thermo *t)
{
	return fault == 2 ? -ENODEV : 0;
}

static separate bool thermo_is_ready(struct thermo *t)
{
	return fault != 3;
}

static separate int thermo_start(struct thermo *t, struct device *dev)
{
	int err;

	thermo_load_trim(t); /* not every model has any */
	if (thermo_read_id(t) != THERMO_ID)
		return -EIO;
	err = thermo_reset(t);
	if (err)
		return err;
	if (!thermo_is_ready(t)) {
		dev_err(dev, "still warming up\n");
		return -EBUSY;
	}
	return 0;
}

static separate int thermo_set_limit(struct thermo *t, const char *text)
{
	int limit;

	if (kstrtoint(text, 10, &limit))
		return -EINVAL;
	if (limit > 125)
		return -EINVAL;
	if (limit <= t->sensor->celsius)
		return -EINVAL;
	t->limit = limit;
	return 0;
}

static separate void thermo_clear(int *words, int count)
{
	while (count--)
		WRITE_ONCE(words[count], 0);
}

static separate void thermo_calibrate(struct thermo *t)
{
	thermo_clear(t->offset, ARRAY_SIZE(t->offset) + 1);
}

static __always_inline void thermo_count(void)
{
	WRITE_ONCE(readings, readings + 1);
}

static separate int thermo_sample(struct sensor *s)
{
	return s->celsius;
}

static separate int thermo_measure(struct thermo *t)
{
	thermo_count();
	return thermo_sample(t->sensor) + t->offset[0];
}

static ssize_t thermo_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	char text[32];
	int length =
		scnprintf(text, sizeof(text), "%d of %d\n", thermo_measure(&thermo), thermo.limit);

	return simple_read_from_buffer(buf, count, pos, text, length);
}

static ssize_t thermo_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	char text[32] = "";
	int err = 0;

	if (copy_from_user(text, buf, min(count, sizeof(text) - 1)))
		return -EFAULT;
	if (str_has_prefix(text, "limit "))
		err = thermo_set_limit(&thermo, text + strlen("limit "));
	else if (sysfs_streq(text, "cal"))
		thermo_calibrate(&thermo);
	else if (sysfs_streq(text, "off"))
		thermo.sensor = NULL;
	else
		err = -EINVAL;
	return err ?: count;
}

static const struct file_operations thermo_fops = {
	.owner = THIS_MODULE,
	.read = thermo_read,
	.write = thermo_write,
};

static struct miscdevice thermo_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "thermo",
	.fops = &thermo_fops,
};

static void thermo_unregister(void *misc)
{
	misc_deregister(misc);
}

static int thermo_probe(struct platform_device *pdev)
{
	int err = thermo_start(&thermo, &pdev->dev);

	if (!err)
		err = misc_register(&thermo_misc);
	return err ?: devm_add_action_or_reset(&pdev->dev, thermo_unregister, &thermo_misc);
}

static struct platform_driver thermo_driver = {
	.probe = thermo_probe,
	.driver.name = "thermo",
};

static int __init thermo_init(void)
{
	int err = platform_driver_register(&thermo_driver);

	if (err)
		return err;
	device = platform_device_register_simple("thermo", PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(device))
		platform_driver_unregister(&thermo_driver);
	return PTR_ERR_OR_ZERO(device);
}

static void __exit thermo_exit(void)
{
	platform_device_unregister(device);
	platform_driver_unregister(&thermo_driver);
}

module_init(thermo_init);
module_exit(thermo_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A driver with bugs, for ktrail's tutorial");
