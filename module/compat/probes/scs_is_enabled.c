// SPDX-License-Identifier: GPL-2.0
#include <linux/scs.h>

bool (*const probe)(void) = scs_is_enabled;
