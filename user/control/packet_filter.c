// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles a packet filter with libpcap. That is loaded only now, since it brings D-Bus and more with
 * it, which would slow the start of every command.
 */
#include "control/packet_filter.h"

#include <dlfcn.h>
#include <linux/filter.h>

#include "base/buffer.h"
#include "base/message.h"

#define DLT_LINUX_SLL 113
#define UNKNOWN_NETMASK 0xffffffff

/* libpcap's struct bpf_program. */
struct compiled {
	unsigned int count;
	struct sock_filter *steps;
};

struct libpcap {
	void *(*open_dead)(int link_type, int snapshot);
	int (*compile)(void *handle, struct compiled *compiled, const char *text, int optimize,
		       uint32_t netmask);
	const char *(*geterr)(void *handle);
	void (*freecode)(struct compiled *compiled);
	void (*close)(void *handle);
};

#define FIND(name) (pcap->name = dlsym(library, "pcap_" #name))

/* Debian has kept an older number for the same interface. */
static bool load(struct libpcap *pcap)
{
	void *library = dlopen("libpcap.so.1", RTLD_LAZY) ?: dlopen("libpcap.so.0.8", RTLD_LAZY);

	return library && FIND(open_dead) && FIND(compile) && FIND(geterr) && FIND(freecode) &&
	       FIND(close);
}

/* Why the module could not run it as it is meant, or NULL. */
static const char *flaw(const struct compiled *compiled)
{
	if (compiled->count > KTRAIL_MAX_PACKET_FILTER)
		return "it takes over 4,096 instructions; write a shorter one";
	for (const struct sock_filter *step = compiled->steps;
	     step < compiled->steps + compiled->count; step++) {
		if (step->code == (BPF_JMP | BPF_JA) && step->k > compiled->count)
			return "protochain needs a loop, which ktrail does not run; use proto";
		/* The protocol is the last two bytes of the cooked header. */
		if (BPF_CLASS(step->code) == BPF_LD && BPF_MODE(step->code) == BPF_ABS &&
		    step->k < 14)
			return "it looks at the link layer, and a packet is followed from its network header on";
	}
	return NULL;
}

static int compile(const char *text, struct buffer *steps)
{
	struct compiled compiled = { 0 };
	struct libpcap pcap;
	const char *reason;
	void *handle;

	if (!load(&pcap)) {
		msg_error("--packet needs libpcap, which cannot be loaded");
		msg_hint("install libpcap0.8 or libpcap; the static program cannot use it");
		return -1;
	}
	handle = pcap.open_dead(DLT_LINUX_SLL, UINT16_MAX);
	if (!handle)
		return msg_errno("--packet: libpcap failed");
	reason = pcap.compile(handle, &compiled, text, true, UNKNOWN_NETMASK) ?
			 pcap.geterr(handle) :
			 flaw(&compiled);
	if (reason) {
		msg_error("--packet '%.200s': %s", text, reason);
		msg_hint("a filter is as for tcpdump, such as 'udp port 53'; see pcap-filter(7)");
	} else {
		buffer_add(steps, compiled.steps, compiled.count * sizeof(*compiled.steps));
	}
	pcap.freecode(&compiled);
	pcap.close(handle);
	return reason ? -1 : 0;
}

int packet_filter_add(struct nl_msg *request, const char *text)
{
	struct buffer steps = { 0 };
	int status = compile(text, &steps);

	if (!status && request)
		request_add(request, KTRAIL_A_PACKET_FILTER, steps.data, steps.length);
	buffer_free(&steps);
	return status;
}

int packet_filter_check(const char *text)
{
	return packet_filter_add(NULL, text);
}
