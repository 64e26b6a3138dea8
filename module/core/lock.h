/* SPDX-License-Identifier: GPL-2.0 */
/* The module's two mutexes. The hot path takes neither. */
#ifndef KT_CORE_LOCK_H
#define KT_CORE_LOCK_H

#include <linux/mutex.h>

/* Over all control. Taken before the CPU hotplug lock and ftrace's locks; never under mmap_lock. */
extern struct mutex kt_lock;

/* Over the pools' memory. The worker cannot wait for kt_lock, which is held while ftrace patches. */
extern struct mutex kt_pool_lock;

#endif
