// SPDX-License-Identifier: GPL-2.0
/* Answers HELLO as a module of another release would. The test renames it to ktrail. */
#include <linux/module.h>
#include <net/genetlink.h>

/* The part of the interface that no release may change. */
#define CMD_HELLO 1
#define A_ABI 1
#define A_VERSION 2

#define OTHER_ABI 99

static struct genl_family family;

static int hello(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header = reply ? genlmsg_put_reply(reply, info, &family, 0, CMD_HELLO) : NULL;

	if (!header || nla_put_u32(reply, A_ABI, OTHER_ABI) ||
	    nla_put_string(reply, A_VERSION, "99.0")) {
		nlmsg_free(reply);
		return -ENOMEM;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static const struct genl_ops ops[] = { { .cmd = CMD_HELLO, .doit = hello } };

static struct genl_family family = {
	.name = "ktrail",
	.version = OTHER_ABI,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

static int __init abi_init(void)
{
	return genl_register_family(&family);
}

static void __exit abi_exit(void)
{
	genl_unregister_family(&family);
}

module_init(abi_init);
module_exit(abi_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("For ktrail's tests: a module of another ABI");
