/* SPDX-License-Identifier: GPL-2.0 */
/* Follows modules as they load and unload. */
#ifndef KT_CONTROL_MODULES_H
#define KT_CONTROL_MODULES_H

int kt_modules_init(void);
void kt_modules_exit(void);

#endif
