/* SPDX-License-Identifier: GPL-2.0 */
/* The names of error codes, those that never leave the kernel included. */
#ifndef VALUES_ERRORS_H
#define VALUES_ERRORS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_ERRNO 4095

static inline bool is_error(uint64_t word)
{
	return word >= (uint64_t)-MAX_ERRNO;
}

/* Codes are positive. NULL and 0 mean that there is no such error. */
const char *error_name(unsigned int code);
unsigned int error_code(const char *name);

#endif
