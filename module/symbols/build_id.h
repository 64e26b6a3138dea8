/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the build ID of a loaded module. */
#ifndef KT_SYMBOLS_BUILD_ID_H
#define KT_SYMBOLS_BUILD_ID_H

#include <linux/module.h>

#include "uapi/ktrail.h"

/* The id is all zeros if the module has none. */
void kt_module_build(const struct module *module, struct ktrail_build *build);

#endif
