// SPDX-License-Identifier: GPL-2.0
/* The release of the running kernel, and the state of its modules. */
#include "os/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "model/upstream.h"
#include "os/modules.h"
#include "os/procfs.h"

const char *kernel_release(void)
{
	static struct utsname system;

	if (!*system.release)
		uname(&system);
	return system.release;
}

/* Debian and Ubuntu name their releases after the series, and tell the stable update elsewhere. */
char *upstream_running(void)
{
	static char *tag;
	struct utsname system;
	char signature[256];
	const char *at;

	if (tag || uname(&system))
		return tag;
	at = strstr(system.version, " Debian ");
	if (at)
		tag = upstream_tag(at + strlen(" Debian "));
	else if (procfs_read("/proc/version_signature", signature, sizeof(signature)) &&
		 (at = strrchr(signature, ' ')))
		tag = upstream_tag(at + 1);
	if (!tag)
		tag = upstream_tag(system.release);
	return tag;
}

static bool read_state(const char *name, char *state, size_t size)
{
	char *path = xasprintf("/sys/module/%s/initstate", name);
	bool found = procfs_read(path, state, size);

	free(path);
	return found;
}

bool module_loaded(const char *name)
{
	char state[16];

	return read_state(name, state, sizeof(state));
}

bool module_starting(const char *name)
{
	char state[16];

	return read_state(name, state, sizeof(state)) && !strcmp(state, "coming");
}

bool module_installed(const char *name)
{
	char *path = modules_path(name);
	bool found = path;

	free(path);
	return found;
}
