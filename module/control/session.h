/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops sessions. */
#ifndef KT_CONTROL_SESSION_H
#define KT_CONTROL_SESSION_H

#include <linux/netlink.h>

#include "core/session.h"

struct kt_sizes {
	u32 ring;
	u32 table;
	u32 user_bytes;
};

/* Under kt_lock. A new session has one user. Its rules stop before it does. */
struct kt_session *kt_session_new(bool standing, struct kt_sizes sizes,
				  struct netlink_ext_ack *ack);
void kt_session_stop(struct kt_session *session);
void kt_session_put(struct kt_session *session);
unsigned int kt_session_count(void); /* those that have stopped but are still read too */

bool kt_session_filling(const struct kt_session *session);

int kt_session_init(void);
void kt_session_exit(void);

#endif
