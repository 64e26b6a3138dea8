/* SPDX-License-Identifier: GPL-2.0 */
/* The states of threads, as --state names them. */
#ifndef CAPTURE_PROFILE_STATES_H
#define CAPTURE_PROFILE_STATES_H

#include <stdint.h>

#include "base/buffer.h"

/* Bits of a set. The first four are the kernel's own TASK_ values. */
#define STATE_SLEEPING 0x01
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_STOPPED 0x04
#define STATE_TRACED 0x08
#define STATE_ZOMBIE 0x20
#define STATE_PARKED 0x40
#define STATE_IDLE 0x80 /* uninterruptible, but adding nothing to the load: a kworker at rest */
#define STATE_RUNNING 0x100 /* or ready to */

struct thread_state {
	const char *name;
	const char *letter; /* as in ps */
	const char *number; /* the kernel's */
	uint32_t bit;
};

const struct thread_state *state_of_letter(char letter);

/* As KTRAIL_A_STATES takes them. */
uint32_t states_for_module(uint32_t states);

/* Appends "sleeping or stopped". */
void states_describe(uint32_t states, struct buffer *text);

/* An option's setter: adds a comma-separated list of names, letters or numbers to a uint32_t. */
int states_parse(void *states, const char *option, const char *value);

#endif
