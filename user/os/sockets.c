// SPDX-License-Identifier: GPL-2.0
/* Finds the other end of a socket, if it is on this machine. */
#include "os/sockets.h"

#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdio.h>
#include <unistd.h>

uint64_t unix_peer(uint64_t inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		{ .sdiag_family = AF_UNIX,
		  .udiag_ino = inode,
		  .udiag_show = UDIAG_SHOW_PEER,
		  .udiag_cookie = { ~0U, ~0U } },
	};
	struct nlmsghdr answer[32];
	struct nlattr *peer = NULL;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return 0;
	if (send(fd, &request, sizeof(request), 0) == sizeof(request) &&
	    nlmsg_ok(answer, recv(fd, answer, sizeof(answer), MSG_DONTWAIT)) &&
	    answer->nlmsg_type == SOCK_DIAG_BY_FAMILY)
		peer = nlmsg_find_attr(answer, sizeof(struct unix_diag_msg), UNIX_DIAG_PEER);
	close(fd);
	return peer ? nla_get_u32(peer) : 0;
}

/* The kernel prints one or four words as they lie in memory, and the port. */
static bool parse_address(const char *text, struct tcp_address *address)
{
	uint32_t *host = address->host;

	if (sscanf(text, "%8x%8x%8x%8x:%x", host, host + 1, host + 2, host + 3, &address->port) ==
	    5)
		return true;
	*address = (struct tcp_address){ .host[2] = htonl(0xffff) };
	return sscanf(text, "%8x:%x", host + 3, &address->port) == 2;
}

static void read_table(const char *path, tcp_table *table)
{
	char line[512], local[40], remote[40];
	FILE *file = fopen(path, "re");

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		struct tcp_socket socket = { 0 };
		unsigned long inode;
		unsigned int state;

		if (sscanf(line, "%*s %39s %39s %x %*s %*s %*s %*s %*s %lu", local, remote, &state,
			   &inode) != 4 ||
		    !inode || !parse_address(local, &socket.local) ||
		    !parse_address(remote, &socket.remote))
			continue;
		socket.inode = inode;
		socket.listening = state == TCP_LISTEN;
		array_push(table, socket);
	}
	fclose(file);
}

void tcp_list(tcp_table *table)
{
	read_table("/proc/net/tcp", table);
	read_table("/proc/net/tcp6", table);
}

const struct tcp_socket *tcp_find(const tcp_table *table, uint64_t inode)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->items[i].inode == inode)
			return &table->items[i];
	return NULL;
}

const struct tcp_socket *tcp_peer(const tcp_table *table, const struct tcp_socket *socket)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct tcp_socket *other = &table->items[i];

		if (!memcmp(&other->local, &socket->remote, sizeof(other->local)) &&
		    !memcmp(&other->remote, &socket->local, sizeof(other->remote)))
			return other;
	}
	return NULL;
}

bool tcp_accepted(const tcp_table *table, const struct tcp_socket *socket)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->items[i].listening && table->items[i].local.port == socket->local.port)
			return true;
	return false;
}
