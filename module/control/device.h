/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/ktrail: an open file is a client, and maps its session's rings. */
#ifndef KT_CONTROL_DEVICE_H
#define KT_CONTROL_DEVICE_H

#include <linux/fs.h>

/* The caller's open file of the device, to fput(), with the client as private data; or NULL. */
struct file *kt_device_fget(unsigned int fd);

int kt_device_init(void);
void kt_device_exit(void);

#endif
