/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a packet filter with libpcap. Both return 0, or -1 after reporting the error. */
#ifndef CONTROL_PACKET_FILTER_H
#define CONTROL_PACKET_FILTER_H

#include "control/control.h"

int packet_filter_check(const char *text);
int packet_filter_add(struct nl_msg *request, const char *text);

#endif
