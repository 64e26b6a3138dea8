/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where hooked calls return to. They get here, and go on from here, by a return, which BTI does not
 * check. The function has authenticated this address and taken it off its shadow call stack, and
 * the one that replaces it was never signed.
 *
 *	sp + 88	the slot
 *	sp + 80	x0
 *	sp + 72	x1
 *	sp + 16	x2 to x8
 *	sp	a frame record
 */
#include <linux/linkage.h>

	.text
/* So that the byte before the return address has this name, rather than another function's. */
SYM_CODE_START_LOCAL(kt_hooked_call)
	nop
SYM_INNER_LABEL(kt_arch_trampoline, SYM_L_GLOBAL)
	adr	x30, kt_arch_trampoline
	stp	x29, x30, [sp, #-96]!
	mov	x29, sp
	stp	x2, x3, [sp, #16]
	stp	x4, x5, [sp, #32]
	stp	x6, x7, [sp, #48]
	stp	x8, x1, [sp, #64]
	stp	x0, x30, [sp, #80]
	add	x0, sp, #88
	bl	kt_call_leave
	ldp	x2, x3, [sp, #16]
	ldp	x4, x5, [sp, #32]
	ldp	x6, x7, [sp, #48]
	ldp	x8, x1, [sp, #64]
	ldp	x0, x30, [sp, #80]
	ldr	x29, [sp], #96
	ret
SYM_CODE_END(kt_hooked_call)
