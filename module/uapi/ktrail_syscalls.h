/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Which function a sys: target means, for the module and for readers that look up its types. */
#ifndef _UAPI_KTRAIL_SYSCALLS_H
#define _UAPI_KTRAIL_SYSCALLS_H

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

/* The name in SYSCALL_DEFINE() of the system call that programs know as @name. */
static inline const char *ktrail_syscall_function(const char *name)
{
	static const char *const renamed[][2] = {
		{ "stat", "newstat" },		 { "fstat", "newfstat" },
		{ "lstat", "newlstat" },	 { "uname", "newuname" },
		{ "sendfile", "sendfile64" },	 { "umount2", "umount" },
#ifdef __aarch64__
		{ "fadvise64", "fadvise64_64" }, { "personality", "arm64_personality" },
#endif
	};
	unsigned int i;

	for (i = 0; i < sizeof(renamed) / sizeof(*renamed); i++) {
		if (!strcmp(name, renamed[i][0]))
			return renamed[i][1];
	}
	return name;
}

#endif
