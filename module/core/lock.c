// SPDX-License-Identifier: GPL-2.0
/* The module's two mutexes. */
#include "core/lock.h"

DEFINE_MUTEX(kt_lock);
DEFINE_MUTEX(kt_pool_lock);
