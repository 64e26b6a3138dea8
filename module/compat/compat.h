/* SPDX-License-Identifier: GPL-2.0 */
/* The module is written for the newest kernel; this makes older ones look like it. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include "compat/features.h"
#include "compat/required.h"

#ifdef __ASSEMBLY__
#include "compat/assembly.h"
#else
#include "compat/kernel.h"
#include "compat/uprobes.h"
#endif

#ifdef CONFIG_ARM64
#include "compat/arm64.h"
#endif

#endif
