// SPDX-License-Identifier: GPL-2.0
/* A snapshot of the timekeeper is of one named clock (7.x). */
#include <linux/ktime.h>

void probe(void);
void probe(void)
{
	ktime_get_snapshot_id(CLOCK_MONOTONIC, NULL);
}
