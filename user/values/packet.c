// SPDX-License-Identifier: GPL-2.0
/* Formats network addresses, and the start of an IP packet as its ends and protocol. */
#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>

#include "values/formatter.h"

struct flow {
	int family;
	const uint8_t *addresses[2];
	const uint8_t *ports; /* or NULL */
	unsigned int protocol;
};

static bool read_flow(struct flow *flow, const uint8_t *bytes, size_t size)
{
	const unsigned int version = size ? bytes[0] >> 4 : 0;
	size_t length;

	if (version == 4 && size >= sizeof(struct ip)) {
		struct ip header;

		memcpy(&header, bytes, sizeof(header));
		*flow = (struct flow){ AF_INET,
				       { bytes + offsetof(struct ip, ip_src),
					 bytes + offsetof(struct ip, ip_dst) },
				       .protocol = header.ip_p };
		/* Only a first fragment has the ports. */
		length = ntohs(header.ip_off) & IP_OFFMASK ? size : 4 * header.ip_hl;
	} else if (version == 6 && size >= sizeof(struct ip6_hdr)) {
		*flow = (struct flow){ AF_INET6,
				       { bytes + offsetof(struct ip6_hdr, ip6_src),
					 bytes + offsetof(struct ip6_hdr, ip6_dst) },
				       .protocol = bytes[offsetof(struct ip6_hdr, ip6_nxt)] };
		length = sizeof(struct ip6_hdr);
	} else {
		return false;
	}
	if (length + 4 <= size && (flow->protocol == IPPROTO_TCP || flow->protocol == IPPROTO_UDP ||
				   flow->protocol == IPPROTO_SCTP))
		flow->ports = bytes + length;
	return true;
}

static void add_end(struct buffer *text, const struct flow *flow, int end)
{
	const bool brackets = flow->ports && flow->family == AF_INET6;
	char address[INET6_ADDRSTRLEN];

	inet_ntop(flow->family, flow->addresses[end], address, sizeof(address));
	buffer_printf(text, "%s%s%s", brackets ? "[" : "", address, brackets ? "]" : "");
	if (flow->ports)
		buffer_printf(text, ":%u", flow->ports[2 * end] << 8 | flow->ports[2 * end + 1]);
}

bool format_packet(struct buffer *text, const uint8_t *bytes, size_t size)
{
	static const char *const names[UINT8_MAX + 1] = {
		[IPPROTO_ICMP] = "icmp", [IPPROTO_TCP] = "tcp",	     [IPPROTO_UDP] = "udp",
		[IPPROTO_SCTP] = "sctp", [IPPROTO_ICMPV6] = "icmp6",
	};
	struct flow flow;

	if (!read_flow(&flow, bytes, size))
		return false;
	add_end(text, &flow, 0);
	buffer_puts(text, " > ");
	add_end(text, &flow, 1);
	if (names[flow.protocol])
		buffer_printf(text, " %s", names[flow.protocol]);
	else
		buffer_printf(text, " protocol %u", flow.protocol);
	return true;
}

bool format_address(struct buffer *text, const uint8_t *bytes, size_t size)
{
	char address[INET6_ADDRSTRLEN];

	if (size == ETH_ALEN) {
		for (size_t i = 0; i < size; i++)
			buffer_printf(text, "%s%02x", i ? ":" : "", bytes[i]);
		return true;
	}
	if (size != sizeof(struct in_addr) && size != sizeof(struct in6_addr))
		return false;
	buffer_puts(text, inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, bytes,
				    address, sizeof(address)));
	return true;
}
