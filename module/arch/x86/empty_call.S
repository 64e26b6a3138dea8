/* SPDX-License-Identifier: GPL-2.0 */
/* An empty function that enters the hot path with the work that a hooked one would do for it. */
#include <linux/linkage.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>
#include <asm/ptrace-abi.h>

.macro each_register op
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
SYM_FUNC_START(kt_arch_empty_call)
	FRAME_BEGIN
	subq	$FRAME_SIZE, %rsp
	each_register keep
	leaq	FRAME_SIZE + FRAME_OFFSET(%rsp), %rsi
	keep	%rsi, RSP
	movq	%rsp, %rcx
	call	kt_call_enter
	each_register take
	addq	$FRAME_SIZE, %rsp
	FRAME_END
	RET
SYM_FUNC_END(kt_arch_empty_call)
