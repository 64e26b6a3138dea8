/* SPDX-License-Identifier: GPL-2.0 */
/* How user space asks the test module to call its functions. */
#ifndef KTRAIL_TEST_REQUEST_H
#define KTRAIL_TEST_REQUEST_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define TEST_DEVICE "/dev/ktrail-test"

struct test_request {
	char shape[16]; /* what to call: a name in device.c */
	char path[16]; /* where to call it from: a name in paths.c */
	__u64 count;
	__u64 arg;
	__u64 result; /* out: the sum of the calls' results */
};

#define TEST_CALL _IOWR('k', 0, struct test_request)

#endif
