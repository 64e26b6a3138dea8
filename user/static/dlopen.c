// SPDX-License-Identifier: GPL-2.0
/*
 * The linker puts this in the place of dlopen(). libdw would load the host's libdebuginfod, and
 * with it a C library that does not match the one in the static program.
 */
#include <stddef.h>

#include "base/macros.h"

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *path UNUSED, int flags UNUSED)
{
	return NULL;
}
