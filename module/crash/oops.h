/* SPDX-License-Identifier: GPL-2.0 */
/* Follows oopses and panics. */
#ifndef KT_CRASH_OOPS_H
#define KT_CRASH_OOPS_H

void kt_oops_init(void);
void kt_oops_exit(void);

#endif
