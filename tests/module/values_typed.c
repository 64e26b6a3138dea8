// SPDX-License-Identifier: GPL-2.0
/*
 * Variables, and functions whose arguments have the kernel's own types. Writing anything to the
 * `typed` parameter of ktrail_values calls them.
 */
#include <linux/blk_types.h>
#include <linux/fs.h>
#include <linux/if_ether.h>
#include <linux/in6.h>
#include <linux/kdev_t.h>
#include <linux/module.h>
#include <linux/netdevice.h>

#include "values.h"

struct tally {
	int total;
	struct list_head link;
};

static struct tally first_tally = { .total = 40 };
static struct tally *volatile tally_in_use = &first_tally;
static volatile int tally_rounds;

static opaque int typed_add(struct list_head *link, int amount, long divisor)
{
	struct tally *tally = container_of(link, struct tally, link);

	tally->total += amount;
	return tally->total;
}

static opaque __be16 typed_ends(__be16 port, __be32 daddr, __be32 seq, const struct in6_addr *peer,
				struct ethhdr *frame)
{
	return port;
}

static opaque void typed_flags(gfp_t gfp, fmode_t mode, dev_t number, struct bio *bio)
{
}

static opaque void typed_objects(struct task_struct *task, struct net_device *dev,
				 struct device *device, struct file *none)
{
}

/* The compiler is free to make a copy of this without its first parameter. */
static noinline int typed_copied(int unused, int kept, const char *label)
{
	return tally_rounds + kept + *(volatile const char *)label;
}

static int call_typed(const char *text, const struct kernel_param *param)
{
	static struct bio bio = { .bi_opf = REQ_OP_WRITE | REQ_SYNC | REQ_FUA };
	struct ethhdr frame = { { 0x52, 0x54, 0, 0x12, 0x34, 0x56 },
				{ 2, 0, 0, 0, 0, 0xff },
				htons(ETH_P_IP) };
	const struct in6_addr peer = { .s6_addr = { 0xfe, 0x80, [15] = 1 } };
	struct net_device *loopback = init_net.loopback_dev;

	tally_rounds++;
	typed_add(&tally_in_use->link, 0, 0);
	typed_add(&tally_in_use->link, 2, -1);
	typed_ends(htons(8080), htonl(0xc0a80001), htonl(1000), &peer, &frame);
	typed_flags(GFP_KERNEL | __GFP_ZERO, FMODE_READ | FMODE_CAN_READ, MKDEV(259, 3), &bio);
	typed_objects(&init_task, loopback, &loopback->dev, NULL);
	return typed_copied(tally_rounds, 10 * tally_rounds, text) < 0;
}

static const struct kernel_param_ops typed_ops = { .set = call_typed };
module_param_cb(typed, &typed_ops, NULL, 0200);
