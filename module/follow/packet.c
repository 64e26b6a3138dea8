// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a packet filter on the linear part of a packet, from its network header on. The kernel's own
 * interpreter would start wherever the packet's data does at the moment, and calls hookable code.
 */
#include <linux/skbuff.h>
#include <linux/uaccess.h>

#include "core/nofault.h"
#include "follow/packet.h"

/* Of the cooked header, all but the protocol at its end reads as 0. */
#define COOKED_SIZE 16

struct packet {
	const u8 *bytes;
	u32 size; /* of those */
	u32 length; /* of the whole packet, the cooked header included */
	u32 protocol;
};

/* Reads memory that has passed kt_is_kernel_memory(), and goes to `fault` if it is not there. */
#define get(type, from)                                          \
	({                                                       \
		type got;                                        \
                                                                 \
		__get_kernel_nofault(&got, (from), type, fault); \
		got;                                             \
	})

/* What load() returns past the end of the packet. */
#define BEYOND (-1LL)

static __always_inline s64 load(const struct packet *packet, u64 at, const u32 size)
{
	const u8 *from = packet->bytes + at - COOKED_SIZE;

	if (at + size <= COOKED_SIZE)
		return at + size + 2 <= COOKED_SIZE ?
			       0 :
			       packet->protocol >> 8 * (COOKED_SIZE - at - size) &
				       GENMASK(8 * size - 1, 0);
	if (at < COOKED_SIZE || at + size > COOKED_SIZE + packet->size)
		return BEYOND;
	if (size == 1)
		return get(u8, from);
	return size == 2 ? ntohs((__force __be16)get(u16, from)) :
			   ntohl((__force __be32)get(u32, from));
fault:
	return BEYOND;
}

static u32 calculate(u16 op, u32 a, u32 b)
{
	switch (op) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_MOD:
		return b ? a % b : 0;
	case BPF_AND:
		return a & b;
	case BPF_OR:
		return a | b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return b < 32 ? a << b : 0;
	case BPF_RSH:
		return b < 32 ? a >> b : 0;
	default:
		return -a;
	}
}

static u32 word_for(const struct packet *packet, const struct sock_filter *step, const u32 *memory)
{
	if (BPF_MODE(step->code) == BPF_MEM)
		return memory[step->k % BPF_MEMWORDS];
	return BPF_MODE(step->code) == BPF_LEN ? packet->length : step->k;
}

/* Takes a step that changes at most the accumulator and the memory, and returns the accumulator. */
static u32 accumulate(const struct packet *packet, const struct sock_filter *step, u32 a, u32 x,
		      u32 *memory)
{
	switch (BPF_CLASS(step->code)) {
	case BPF_LD:
		return word_for(packet, step, memory);
	case BPF_ALU:
		return calculate(BPF_OP(step->code), a, BPF_SRC(step->code) ? x : step->k);
	case BPF_MISC:
		return x;
	default:
		memory[step->k % BPF_MEMWORDS] = BPF_CLASS(step->code) == BPF_ST ? a : x;
		return a;
	}
}

/* How many instructions a jump passes over. */
static u32 distance(const struct sock_filter *step, u32 a, u32 x)
{
	const u32 b = BPF_SRC(step->code) ? x : step->k;

	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return a == b ? step->jt : step->jf;
	case BPF_JGT:
		return a > b ? step->jt : step->jf;
	case BPF_JGE:
		return a >= b ? step->jt : step->jf;
	case BPF_JSET:
		return a & b ? step->jt : step->jf;
	default:
		return step->k;
	}
}

#define LOAD(size, mode) (BPF_LD | (size) | (mode))
#define JUMP(test) (BPF_JMP | (test))

/* A jump goes only forwards, so every filter ends. */
static __always_inline bool run(const struct sock_filter *step, u32 count,
				const struct packet *packet)
{
	const struct sock_filter *end = step + count;
	u32 x = 0, memory[BPF_MEMWORDS] = {};
	s64 a = 0, length;

	for (; step < end && a != BEYOND; step++) {
		const u32 k = step->k;

		switch (step->code) {
		case LOAD(BPF_B, BPF_ABS):
			a = load(packet, k, 1);
			break;
		case LOAD(BPF_H, BPF_ABS):
			a = load(packet, k, 2);
			break;
		case LOAD(BPF_W, BPF_ABS):
			a = load(packet, k, 4);
			break;
		case LOAD(BPF_B, BPF_IND):
			a = load(packet, (u64)x + k, 1);
			break;
		case LOAD(BPF_H, BPF_IND):
			a = load(packet, (u64)x + k, 2);
			break;
		case LOAD(BPF_W, BPF_IND):
			a = load(packet, (u64)x + k, 4);
			break;
		case BPF_LDX | BPF_B | BPF_MSH:
			length = load(packet, k, 1);
			if (length == BEYOND)
				return false;
			x = 4 * (length & 15);
			break;
		case JUMP(BPF_JEQ):
			step += a == k ? step->jt : step->jf;
			break;
		case JUMP(BPF_JSET):
			step += a & k ? step->jt : step->jf;
			break;
		case BPF_RET | BPF_K:
			return k;
		case BPF_RET | BPF_A:
			return a;
		default:
			if (BPF_CLASS(step->code) == BPF_JMP)
				step += min_t(u64, distance(step, a, x), end - step - 1);
			else if (BPF_CLASS(step->code) == BPF_LDX)
				x = word_for(packet, step, memory);
			else if (step->code == (BPF_MISC | BPF_TAX))
				x = a;
			else
				a = accumulate(packet, step, a, x, memory);
		}
	}
	return false;
}

static __always_inline bool find_bytes(struct packet *packet, const struct sk_buff *skb,
				       bool received)
{
	const u8 *head = (u8 *)get(unsigned long, &skb->head),
		 *data = (u8 *)get(unsigned long, &skb->data);
	const u8 *tail = head + get(u32, &skb->tail);

	BUILD_BUG_ON(!__same_type(skb->tail, u32));
	packet->bytes = received ? data : head + get(u16, &skb->network_header);
	packet->size = min_t(size_t, tail - packet->bytes, PAGE_SIZE);
	packet->length = COOKED_SIZE + get(u32, &skb->len) + (data - packet->bytes);
	packet->protocol = ntohs((__force __be16)get(u16, &skb->protocol));
	/* Until a packet has a protocol, its headers may be what an earlier one left in that memory. */
	return packet->protocol && packet->bytes < tail &&
	       kt_is_kernel_memory((unsigned long)packet->bytes, packet->size);
fault:
	return false;
}

bool kt_packet_matches(const struct sock_filter *filter, u32 count, unsigned long skb,
		       bool received)
{
	struct packet packet;
	bool matches;

	if (!kt_is_kernel_memory(skb, sizeof(struct sk_buff)))
		return false;
	pagefault_disable();
	matches = find_bytes(&packet, (const struct sk_buff *)skb, received) &&
		  run(filter, count, &packet);
	pagefault_enable();
	return matches;
}
