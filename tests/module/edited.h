/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A driver before and after an edit, which moves a member and adds a parameter. A test gives both
 * builds one name. Loading calls edited_poke, as does writing anything to the `call` parameter.
 */
#include <linux/module.h>

#include "shapes.h"

struct edited_unit {
#if EDITION == 1
	int number;
	int state;
#else
	long added[3];
	int state;
	int number;
#endif
};

static struct edited_unit the_unit = { .number = 6 + EDITION };
static struct edited_unit *volatile edited_current = &the_unit;

#if EDITION == 1
static opaque int edited_poke(struct edited_unit *unit)
{
	return unit->number;
}
#else
static opaque int edited_poke(int added, struct edited_unit *unit)
{
	return unit->number;
}

#define edited_poke(unit) edited_poke(5, unit)
#endif

static opaque int edited_call(const char *text, const struct kernel_param *param)
{
	return edited_poke(edited_current) < 0;
}

static const struct kernel_param_ops call_ops = { .set = edited_call };
module_param_cb(call, &call_ops, NULL, 0200);

static int __init edited_init(void)
{
	return edited_call(NULL, NULL);
}

static void __exit edited_exit(void)
{
}

module_init(edited_init);
module_exit(edited_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Two builds of one driver, for ktrail's tests");
