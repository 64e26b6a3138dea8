/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where hooked calls return to. The function has authenticated this address and taken it off its
 * shadow call stack, and the one that replaces it was never signed.
 *
 * Its return also took its caller's entry off the return predictor, so a bare return from here
 * would take the next one too. A branch does not, but BTI forbids one to a return address. With BTI
 * the trampoline makes a call for its return to undo.
 *
 *	sp + 80	a frame record, whose second word is the slot
 *	sp + 72	x0
 *	sp + 64	x1
 *	sp	x2 to x8
 */
#include <linux/linkage.h>

	.text
/* So that the byte before the return address has this name, rather than another function's. */
SYM_CODE_START_LOCAL(kt_hooked_call)
	nop
SYM_INNER_LABEL(kt_arch_trampoline, SYM_L_GLOBAL)
	adr	x30, kt_arch_trampoline
	sub	sp, sp, #96
	stp	x29, x30, [sp, #80]
	add	x29, sp, #80
	stp	x2, x3, [sp]
	stp	x4, x5, [sp, #16]
	stp	x6, x7, [sp, #32]
	str	x8, [sp, #48]
	stp	x1, x0, [sp, #64]
	add	x0, sp, #88
	bl	kt_call_leave
#ifdef CONFIG_ARM64_BTI_KERNEL
	bl	1f
	brk	#0 /* some CPUs take a call of the next instruction for none */
1:
#endif
	ldp	x2, x3, [sp]
	ldp	x4, x5, [sp, #16]
	ldp	x6, x7, [sp, #32]
	ldr	x8, [sp, #48]
	ldp	x1, x0, [sp, #64]
	ldp	x29, x30, [sp, #80]
	add	sp, sp, #96
#ifdef CONFIG_ARM64_BTI_KERNEL
	ret
#else
	br	x30
#endif
SYM_CODE_END(kt_hooked_call)
