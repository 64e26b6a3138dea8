/* SPDX-License-Identifier: GPL-2.0 */
/* The code that returns.c times: a hooked function, its callers, and each way back to them. */
	.text

/* As at a function's entry: keeps its return address, and puts %rdi in its place. */
	.p2align 6
enter:
	movq	8(%rsp), %rax
	movq	%rax, real_return(%rip)
	movq	%rdi, 8(%rsp)
	ret

/* Stands for kt_call_leave(): puts the real address in the slot at %rdi. */
	.p2align 6
leave:
	movq	real_return(%rip), %rax
	movq	%rax, (%rdi)
	incq	returns_seen(%rip)
	ret

/* What module/arch/x86/trampoline.S does before it goes back. */
.macro trampoline name
	.globl	\name
	.p2align 6
\name:
	subq	$8, %rsp
	pushq	%rax
	pushq	%rdx
	leaq	16(%rsp), %rdi
	call	leave
	popq	%rdx
	popq	%rax
.endm

trampoline back_by_call_and_ret
	call	1f
	int3
1:	addq	$8, %rsp
	ret

trampoline back_by_jump
	popq	%rcx
	jmp	*%rcx

trampoline back_by_bare_ret
	ret

/* Each caller is a function of its own: recursion would let a wrong prediction be right. */
.macro caller name, callee
	.globl	\name
	.p2align 6
\name:
	call	\callee
	ret
.endm

.macro callers prefix
	caller	\prefix\()_1, \prefix\()_0
	caller	\prefix\()_2, \prefix\()_1
	caller	\prefix\()_3, \prefix\()_2
	caller	\prefix\()_4, \prefix\()_3
	caller	\prefix\()_5, \prefix\()_4
	caller	\prefix\()_6, \prefix\()_5
	caller	\prefix\()_7, \prefix\()_6
	caller	\prefix\()_8, \prefix\()_7
.endm

	.p2align 6
unhooked_0:
	ret
callers unhooked

caller hooked_0, enter
callers hooked

	.lcomm	real_return, 8
	.section .note.GNU-stack, "", @progbits
