/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the other end of a socket, if it is on this machine. Sockets go by their inodes. */
#ifndef OS_SOCKETS_H
#define OS_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* IPv4 addresses take the form that IPv6 sockets give them. */
struct tcp_address {
	uint32_t host[4];
	uint32_t port;
};

struct tcp_socket {
	uint64_t inode;
	struct tcp_address local;
	struct tcp_address remote;
	bool listening;
};

typedef ARRAY(struct tcp_socket) tcp_table;

/* The peer of a Unix socket, or 0. */
uint64_t unix_peer(uint64_t inode);

/* Appends the sockets of this network namespace. */
void tcp_list(tcp_table *table);

/* Both return NULL if there is none. */
const struct tcp_socket *tcp_find(const tcp_table *table, uint64_t inode);
const struct tcp_socket *tcp_peer(const tcp_table *table, const struct tcp_socket *socket);

/* Whether this is the server's end of its connection. */
bool tcp_accepted(const tcp_table *table, const struct tcp_socket *socket);

#endif
