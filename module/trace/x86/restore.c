// SPDX-License-Identifier: GPL-2.0
/*
 * Puts return addresses back. Each stays in one word of the stack from the call to the return.
 *
 * A task may be preempted after it has returned into the trampoline but before its frame is
 * popped. If the interrupt overwrote its slot, it is skipped this time. If not, it finds no frame
 * when it goes on, and takes its return address from the slot, which the trampoline leaves intact.
 */
#include "arch.h"
#include "core/shadow.h"
#include "trace/restore.h"

/* False if a tracer that swapped after us keeps our address out of reach. */
bool kt_arch_can_restore(const struct kt_shadow *shadow)
{
	const struct kt_frame *frame, *above = NULL;

	for (frame = shadow->frames + shadow->depth; frame-- > shadow->frames; above = frame) {
		bool shared = above && above->slot == frame->slot;

		if ((shared ? above->ret : READ_ONCE_NOCHECK(*frame->slot)) != KT_TRAMPOLINE)
			return false;
	}
	return true;
}

/* The slot of a task in the trampoline lies below the part of its stack that KASAN knows of. */
bool __no_sanitize_address kt_arch_restore(const struct kt_shadow *shadow)
{
	unsigned int depth;

	if (!kt_arch_can_restore(shadow))
		return false;
	for (depth = shadow->depth; depth--;)
		*shadow->frames[depth].slot = shadow->frames[depth].ret;
	return true;
}
