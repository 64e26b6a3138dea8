/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strips what a mail or a log puts before each line, in any number and order:
 *
 *	> >				quoting
 *	<4>   kern  :warn  :		the level, from dmesg -r and -x
 *	[  52.100020][ T812]		printk's time and caller
 *	[Tue Dec 29 10:06:52 2026]	dmesg -T; also -H and -d
 *	4,310,52100020,-;		/dev/kmsg and netconsole
 *	Dec 29 10:06:52 host kernel:	syslog and journalctl; also with an ISO date
 */
#ifndef IMPORT_TEXT_PREFIX_H
#define IMPORT_TEXT_PREFIX_H

#include "import/text/span.h"

struct prefix {
	uint64_t time; /* since boot; 0 if it is not given */
	uint64_t caller; /* tells apart the tasks and CPUs that log at once; 0 if it is not given */
	bool logged; /* it has more than quoting */
};

/* Leaves the line with its own indentation. */
struct prefix take_line_prefix(struct span *line);

#endif
