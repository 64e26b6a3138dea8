/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a task filter from the attributes of a request. */
#ifndef KT_CONTROL_TASK_FILTER_H
#define KT_CONTROL_TASK_FILTER_H

#include <net/netlink.h>

#include "core/task_filter.h"

/* On failure, the caller still calls kt_task_filter_free(). */
int kt_task_filter_parse(struct kt_task_filter *filter, struct nlattr **attrs,
			 struct netlink_ext_ack *ack);
void kt_task_filter_free(struct kt_task_filter *filter);

#endif
