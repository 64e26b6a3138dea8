/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the current task's calls the entry trampoline passes on. For C and assembly. */
#ifndef KT_CORE_INTEREST_H
#define KT_CORE_INTEREST_H

#define KT_INTEREST_ALL 0
#define KT_INTEREST_TARGETS 1 /* those that pass the prefilter */
#define KT_INTEREST_NONE 2

#endif
