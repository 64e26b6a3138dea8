// SPDX-License-Identifier: GPL-2.0
/* A library for burn's shape "plugins". */
#include "spin.h"

#ifndef LEAF
#define LEAF plugin_leaf
#endif

static FRAME void LEAF(long time)
{
	SPIN(time);
}

FRAME void plugin_enter(long time)
{
	LEAF(time);
	STAY();
}
