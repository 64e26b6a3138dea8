// SPDX-License-Identifier: GPL-2.0
/* The module's two mutexes. */
#include <linux/rbtree.h> /* the real-time 5.10 needs it for DEFINE_MUTEX() */

#include "core/lock.h"

DEFINE_MUTEX(kt_lock);
DEFINE_MUTEX(kt_pool_lock);
