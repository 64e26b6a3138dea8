// SPDX-License-Identifier: GPL-2.0
/*
 * Stubs for dlopen() and iconv_open(), which the static program has in their place.
 *
 * The real ones would load the host's libdebuginfod or converters, and with them a C library that
 * does not match the static program's.
 */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");
intptr_t refuse_iconv_open(const char *to, const char *from) __asm__("__wrap_iconv_open");

void *refuse_dlopen(const char *path UNUSED, int flags UNUSED)
{
	return NULL;
}

intptr_t refuse_iconv_open(const char *to UNUSED, const char *from UNUSED)
{
	errno = EINVAL;
	return -1;
}
