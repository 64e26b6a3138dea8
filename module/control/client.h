/* SPDX-License-Identifier: GPL-2.0 */
/* A client: what belongs to one open file of the device, and goes when that is closed. */
#ifndef KT_CONTROL_CLIENT_H
#define KT_CONTROL_CLIENT_H

#include "control/session.h"

struct kt_client {
	struct kt_reader *reader;
	struct kt_rule *draft;
	struct kt_rule *rule; /* while its own session records */
	struct kt_session *session; /* set once; mmap() and poll() read it without kt_lock */
};

/* All under kt_lock. */
struct kt_client *kt_client_new(void);
void kt_client_free(struct kt_client *client);

/* Starts the draft. Returns how many functions its rule hooks, or an error. */
int kt_client_start(struct kt_client *client, bool standing, struct kt_sizes sizes,
		    struct netlink_ext_ack *ack);
void kt_client_stop(struct kt_client *client);
int kt_client_attach(struct kt_client *client, struct netlink_ext_ack *ack);

#endif
