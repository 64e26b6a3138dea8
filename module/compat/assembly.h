/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly files. */
#ifdef CONFIG_X86_64
#include <asm/unwind_hints.h>

#if defined(__ASSEMBLY__) && !defined(CALL_DEPTH_ACCOUNT)
#define CALL_DEPTH_ACCOUNT
#endif

#ifndef UNWIND_HINT_TYPE_UNDEFINED
/* Not UNWIND_HINT_EMPTY: that marks a clean end, and livepatch would trust the cut stack. */
#define UNWIND_HINT_UNDEFINED UNWIND_HINT type = UNWIND_HINT_TYPE_CALL end = 0
#endif
#endif
