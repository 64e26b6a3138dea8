/* SPDX-License-Identifier: GPL-2.0 */
/* Failing a request with its cause in words. */
#ifndef KT_CORE_ERROR_H
#define KT_CORE_ERROR_H

#include <linux/netlink.h>

/* Evaluates to @err, after giving the requester the cause in words. */
#define kt_fail(ack, err, why)            \
	({                                \
		NL_SET_ERR_MSG(ack, why); \
		(err);                    \
	})

#define kt_fail_for_tables(ack) \
	kt_fail(ack, -ENOMEM, "no table may take over half of the available memory; free some")

#endif
