/* SPDX-License-Identifier: GPL-2.0 */
/* Where a module's read-only data is. */
#ifndef KT_COMPAT_MODULE_H
#define KT_COMPAT_MODULE_H

#include <linux/module.h>

#ifdef for_each_mod_mem_type
#define kt_module_rodata(module) ((module)->mem[MOD_RODATA].base)
#define kt_module_rodata_size(module) ((module)->mem[MOD_RODATA].size)
#else
#define kt_module_rodata(module) ((module)->core_layout.base + (module)->core_layout.text_size)
#define kt_module_rodata_size(module) \
	((module)->core_layout.ro_size - (module)->core_layout.text_size)
#endif

#endif
