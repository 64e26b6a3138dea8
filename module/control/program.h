/* SPDX-License-Identifier: GPL-2.0 */
/* Takes in a rule's programs. */
#ifndef KT_CONTROL_PROGRAM_H
#define KT_CONTROL_PROGRAM_H

#include <net/netlink.h>

#include "core/program.h"

/* Under kt_lock. */
int kt_programs_add(struct kt_programs *programs, const struct ktrail_program *given, u32 size,
		    struct netlink_ext_ack *ack);
int kt_programs_bind(struct kt_programs *programs, const struct nlmsghdr *request,
		     struct nlattr **attrs, struct netlink_ext_ack *ack);
/* Gives every target a program that records its result, of no known type. */
int kt_programs_add_result(struct kt_programs *programs);
int kt_programs_start(struct kt_programs *programs);
void kt_programs_mark_labels(const struct kt_programs *programs);
void kt_programs_free(struct kt_programs *programs);

/* verifier.c. Fills in what the steps imply, if they are sound. */
int kt_program_verify(struct kt_program *program, u32 text_size, struct netlink_ext_ack *ack);
void kt_program_set_stale(struct kt_program *program, bool stale);

#endif
