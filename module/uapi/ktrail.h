/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface between ktrail.ko and its readers.
 *
 * Control is generic netlink; events arrive through per-CPU rings mapped from /dev/ktrail.
 * Everything needs CAP_SYS_ADMIN in the initial user namespace.
 *
 * A *rule* says what to hook, for whom, and what to record. A *session* is a set of rings that
 * rules write to. A reader does this, naming its open file in KTRAIL_A_FD:
 *
 *	HELLO			check KTRAIL_A_ABI
 *	open /dev/ktrail
 *	PREPARE			draft a rule
 *	ADD_TARGETS		as often as it takes
 *	ADD_PROGRAM, BIND	to record values, or to choose calls by them
 *	START			hook all of them at once; creates the file's session
 *	mmap, poll, read	LABELS and STACK_NODES explain the ids met in records
 *	STOP			unhook; read what is left
 *	close			also does STOP
 *
 * With KTRAIL_A_STANDING, START gives the rule to the module's own session instead, where it
 * outlives the file. That session's rings overwrite their oldest blocks, and any number of
 * files may ATTACH to them, read-only.
 *
 * A failed request carries its cause in words, as an extended ack. A dump that is refused at its
 * start may have only an error number: Linux 6.1 passes on no words there, though 6.12 does.
 */
#ifndef _UAPI_KTRAIL_H
#define _UAPI_KTRAIL_H

#include "ktrail_netlink.h"
#include "ktrail_program.h"
#include "ktrail_ring.h"
#include "ktrail_table.h"

/* The version of all four parts. */
#define KTRAIL_ABI 4

#endif
