/* SPDX-License-Identifier: GPL-2.0 */
/* Where hooked calls return to. The kernel can unwind from every instruction: see backtrace.c. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <linux/stringify.h>
#include <asm/alternative.h>
#include <asm/cpufeatures.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>

#include "compat/compat.h"

	.text
/*
 * The unwinder looks up the byte before a return address. Its rule must say "unknown", so that a
 * stack that was not mended counts as unreliable, rather than as complete or as another function's.
 */
SYM_CODE_START_LOCAL(kt_hooked_call)
	UNWIND_HINT_UNDEFINED
	nop
SYM_INNER_LABEL(kt_arch_trampoline, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	/* Take the return slot back without writing to it: see restore.c. */
	subq	$8, %rsp
SYM_INNER_LABEL(kt_arch_trampoline_body, SYM_L_GLOBAL)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	FRAME_BEGIN
	pushq	%rax
	pushq	%rdx
	leaq	16 + FRAME_OFFSET(%rsp), %rdi
	call	kt_call_leave
	popq	%rdx
	popq	%rax
	FRAME_END

	/*
	 * The function's own return took its caller's entry off the return predictor, so a bare return
	 * here would take the next one too. An indirect jump is the cheapest way that does not. It is
	 * patched out, not skipped, where a mitigation forbids it, so that no guess can reach it.
	 */
	ALTERNATIVE "", "jmp 2f", X86_FEATURE_RETPOLINE
#ifdef CONFIG_X86_KERNEL_IBT
	ALTERNATIVE "", "jmp 2f", X86_FEATURE_IBT
#endif
#ifdef CONFIG_MITIGATION_ITS
	ALTERNATIVE "", "jmp 2f", X86_FEATURE_INDIRECT_THUNK_ITS
#endif
	popq	%r11
SYM_INNER_LABEL(kt_arch_trampoline_jump, SYM_L_GLOBAL)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	ANNOTATE_RETPOLINE_SAFE
	jmp	*%r11
	int3

	/* The other way is to make a call for the return to undo. */
2:	UNWIND_HINT_FUNC
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	addq	$8, %rsp
#ifdef X86_FEATURE_CALL_DEPTH
	/* Call-depth tracking did not count that call, so it must not count this return. */
	ALTERNATIVE __stringify(RET), __stringify(ANNOTATE_UNRET_SAFE; ret; int3), \
		    X86_FEATURE_CALL_DEPTH
#else
	RET
#endif
SYM_CODE_END(kt_hooked_call)
