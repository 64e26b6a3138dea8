/* SPDX-License-Identifier: GPL-2.0 */
/* The names of this processor's syscalls. */
#ifndef CAPTURE_PROFILE_SYSCALLS_H
#define CAPTURE_PROFILE_SYSCALLS_H

#include "base/units.h"

/* The number itself, if it has no name here. */
struct formatted syscall_name(unsigned long number);

#endif
