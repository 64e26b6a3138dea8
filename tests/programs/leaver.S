/* SPDX-License-Identifier: GPL-2.0 */
/* Shapes of code that no compiler can be relied on to make. leaver.c says what each does. */
#define FUNCTION(name) .globl name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
#ifdef __x86_64__
FUNCTION(odd_loop)
1:	dec %edi
	jnz 1b
	ret
END(odd_loop)

FUNCTION(odd_conditional)
	test %edi, %edi
	jnz nap
	ret
END(odd_conditional)

FUNCTION(odd_outer)
	add $1, %edi
	.globl odd_alias
	.type odd_alias, %function
odd_alias:
	lea 1(%rdi), %eax
	ret
	.size odd_alias, . - odd_alias
END(odd_outer)

/* The bytes after the call look like returns. */
FUNCTION(odd_data)
	test %edi, %edi
	jnz 1f
	mov 2f(%rip), %eax
	ret
1:	call abort@PLT
2:	.long 0xc3c3c3c3
END(odd_data)

/* The kernel refuses the first instruction of this, and takes that of the next for a nop. */
FUNCTION(odd_start)
	lock incl (%rdi)
	mov (%rdi), %eax
	ret
END(odd_start)

FUNCTION(odd_swap)
	xchg %rax, %r8
	ret
END(odd_swap)

FUNCTION(odd_refused)
	pushf
	pop %rax
	ret
END(odd_refused)
#else
FUNCTION(odd_loop)
1:	subs w0, w0, #1
	b.ne 1b
	ret
END(odd_loop)

FUNCTION(odd_conditional)
	cbnz w0, nap
	ret
END(odd_conditional)

FUNCTION(odd_outer)
	add w0, w0, #1
	.globl odd_alias
	.type odd_alias, %function
odd_alias:
	add w0, w0, #1
	ret
	.size odd_alias, . - odd_alias
END(odd_outer)

FUNCTION(odd_data)
	cbnz w0, 1f
	ldr w0, 2f
	ret
1:	bl abort
2:	.long 0xd65f03c0
END(odd_data)

FUNCTION(odd_start)
	ldr w1, 1f
	ldr w2, [x0]
	add w2, w2, w1
	str w2, [x0]
	mov w0, w2
	ret
1:	.long 1
END(odd_start)

FUNCTION(odd_swap)
	mov x0, x4
	ret
END(odd_swap)

FUNCTION(odd_refused)
	ldxr x0, [sp]
	clrex
	ret
END(odd_refused)
#endif

	.section .note.GNU-stack, "", %progbits
