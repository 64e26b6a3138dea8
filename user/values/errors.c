// SPDX-License-Identifier: GPL-2.0
/* The names of error codes. */
#include "values/errors.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"

/* Of the kernel's include/linux/errno.h. */
#define FIRST_PRIVATE 512

static const char *const private_names[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

const char *error_name(unsigned int code)
{
	if (code < FIRST_PRIVATE)
		return code ? strerrorname_np(code) : NULL;
	code -= FIRST_PRIVATE;
	return code < ARRAY_SIZE(private_names) ? private_names[code] : NULL;
}

unsigned int error_code(const char *name)
{
	if (!strcmp(name, "EWOULDBLOCK"))
		return EWOULDBLOCK;
	for (size_t code = 1; code < FIRST_PRIVATE + ARRAY_SIZE(private_names); code++)
		if (!strcmp(error_name(code) ?: "", name))
			return code;
	return 0;
}
