/* SPDX-License-Identifier: GPL-2.0 */
/* An empty function that enters the hot path with the work that a hooked one would do for it. */
#include <linux/linkage.h>

#include "compat/compat.h"

#define ROOM (((KT_FREGS_SIZE + 15) & ~15) + 16)

.macro each_pair op
	\op	x0, x1, [sp, #KT_FREGS_X0]
	\op	x2, x3, [sp, #KT_FREGS_X0 + 16]
	\op	x4, x5, [sp, #KT_FREGS_X0 + 32]
	\op	x6, x7, [sp, #KT_FREGS_X0 + 48]
	\op	x29, x30, [sp, #KT_FREGS_FP]
.endm

	.text
SYM_FUNC_START(kt_arch_empty_call)
	mov	x9, sp
	sub	sp, sp, #ROOM
	each_pair stp
	str	x9, [sp, #KT_FREGS_SP]
	stp	x29, x30, [sp, #ROOM - 16]
	add	x29, sp, #ROOM - 16
	mov	x3, sp
	bl	kt_call_from_ftrace
	each_pair ldp
	add	sp, sp, #ROOM
	ret
SYM_FUNC_END(kt_arch_empty_call)
