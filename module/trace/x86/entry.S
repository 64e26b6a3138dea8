/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entry trampoline, which a hook site calls in place of ftrace's while no other tracer shares
 * it. It saves no register for a call that nobody wants. Like ftrace's, it may overwrite r10 and r11.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/frame.h>
#include <asm/ftrace.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/ptrace-abi.h>

#include "compat/compat.h"
#include "core/interest.h"

/* Two frame records make the hooked function and its caller appear in a stack trace. */
#define RECORDS (4 * FRAME_OFFSET)
#define SITE_RETURN (FRAME_SIZE + RECORDS)

.macro each_argument op
	\op	%rax, RAX
	\op	%rcx, RCX
	\op	%rdx, RDX
	\op	%rsi, RSI
	\op	%rdi, RDI
	\op	%r8, R8
	\op	%r9, R9
.endm

.macro keep register, at
	movq	\register, \at(%rsp)
.endm

.macro take register, at
	movq	\at(%rsp), \register
.endm

	.text
	.balign	64
/* With call-depth tracking, nothing has counted the hook site's call, so sites enter here. */
SYM_CODE_START(kt_arch_entry_counted)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	CALL_DEPTH_ACCOUNT
SYM_INNER_LABEL(kt_arch_entry, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	cmpb	$KT_INTEREST_TARGETS, PER_CPU_VAR(kt_interest)
	jbe	1f
	RET

1:	jb	2f
	movzwl	1(%rsp), %r11d /* as kt_prefilter_index() */
	cmpb	$0, kt_prefilter(%r11)
	jne	2f
	RET

2:
#ifdef CONFIG_FRAME_POINTER
	movq	%rbp, %r11
	pushq	8(%rsp)
	FRAME_BEGIN
	pushq	16(%rsp)
	FRAME_BEGIN
#define CALLER_RBP %r11
#else
#define CALLER_RBP %rbp
#endif
	/* As much of a struct ftrace_regs as kt_call_enter() reads. */
	subq	$FRAME_SIZE, %rsp
	each_argument keep
	keep	CALLER_RBP, RBP
	leaq	SITE_RETURN + 8(%rsp), %rsi
	keep	%rsi, RSP
	movq	SITE_RETURN(%rsp), %rdi
	subq	$MCOUNT_INSN_SIZE, %rdi
	movq	%rsp, %rsi
	call	kt_call_enter
	each_argument take
#ifdef CONFIG_FRAME_POINTER
	take	%rbp, RBP
#endif
	addq	$SITE_RETURN, %rsp
	RET
SYM_CODE_END(kt_arch_entry_counted)

/* An empty function with a hook site that is always patched in. */
SYM_CODE_START(kt_arch_empty_call)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	call	kt_arch_entry_counted
	RET
SYM_CODE_END(kt_arch_empty_call)
