// SPDX-License-Identifier: GPL-2.0
/* Turns the module's counters of losses into a run's. */
#include "decode/losses.h"

void losses_add_counters(uint64_t lost[LOSSES], const __u64 *counters)
{
	static const enum loss causes[] = {
		[KTRAIL_LOSS_RING] = LOSS_RING,	      [KTRAIL_LOSS_POOL] = LOSS_POOL,
		[KTRAIL_LOSS_DEPTH] = LOSS_DEPTH,     [KTRAIL_LOSS_RECURSION] = LOSS_RECURSION,
		[KTRAIL_LOSS_PAUSED] = LOSS_PAUSED,   [KTRAIL_LOSS_RETURN] = LOSS_RETURN,
		[KTRAIL_LOSS_STACK] = LOSS_STACK,     [KTRAIL_LOSS_SWITCH] = LOSS_SWITCH,
		[KTRAIL_LOSS_PENDING] = LOSS_PENDING, [KTRAIL_LOSS_SAMPLE] = LOSS_SAMPLE,
		[KTRAIL_LOSS_LINK] = LOSS_LINK,
	};

	for (size_t slot = 0; slot < ARRAY_SIZE(causes); slot++)
		lost[causes[slot]] += __atomic_load_n(&counters[slot], __ATOMIC_RELAXED);
}
