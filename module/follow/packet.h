/* SPDX-License-Identifier: GPL-2.0 */
/* Packet filters in classic BPF, as libpcap compiles them for Linux's cooked header. */
#ifndef KT_FOLLOW_PACKET_H
#define KT_FOLLOW_PACKET_H

#include <linux/filter.h>

/*
 * @skb is an address that the kernel is about to use as a packet. With @received, its data starts at
 * its network header. Any instructions are safe to run.
 */
bool kt_packet_matches(const struct sock_filter *filter, u32 count, unsigned long skb,
		       bool received);

#endif
