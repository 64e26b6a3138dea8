// SPDX-License-Identifier: GPL-2.0
/* The names of this processor's syscalls, by number. */
#include "capture/profile/syscalls.h"

#include <asm/unistd.h>
#include <stdio.h>

#include "base/macros.h"

static const char *const names[] = {
/* The Makefile writes a row for each __NR_ macro of the system's headers. */
#include <syscall_names.h>

/* The running kernel can be newer than the headers. These came between Linux 6.1 and 6.12. */
#if defined(__x86_64__) && !defined(__NR_uretprobe)
	[335] = "uretprobe",
#endif
#ifndef __NR_cachestat
	[451] = "cachestat",
#endif
#ifndef __NR_fchmodat2
	[452] = "fchmodat2",
#endif
#ifndef __NR_map_shadow_stack
	[453] = "map_shadow_stack",
#endif
#ifndef __NR_futex_wake
	[454] = "futex_wake",
	[455] = "futex_wait",
	[456] = "futex_requeue",
#endif
#ifndef __NR_statmount
	[457] = "statmount",
	[458] = "listmount",
	[459] = "lsm_get_self_attr",
	[460] = "lsm_set_self_attr",
	[461] = "lsm_list_modules",
#endif
#ifndef __NR_mseal
	[462] = "mseal",
#endif
};

struct formatted syscall_name(unsigned long number)
{
	struct formatted result;

	if (number >= ARRAY_SIZE(names) || !names[number])
		return format_number(number);
	snprintf(result.text, sizeof(result.text), "%s", names[number]);
	return result;
}
