// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches files through libdebuginfod. That is loaded only now, since it brings curl and a TLS
 * library with it, which would slow the start of every command.
 */
#include "elf/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"

struct libdebuginfod {
	void *(*begin)(void);
	int (*find_debuginfo)(void *client, const uint8_t *id, int size, char **path);
	int (*find_source)(void *client, const uint8_t *id, int size, const char *source,
			   char **path);
	void (*end)(void *client);
};

#define FIND(name) (functions->name = dlsym(library, "debuginfod_" #name))

static bool load(struct libdebuginfod *functions)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);

	return library && FIND(begin) && FIND(find_debuginfo) && FIND(find_source) && FIND(end);
}

bool debuginfod_wanted(void)
{
	return *(getenv("DEBUGINFOD_URLS") ?: "");
}

char *debuginfod_fetch(struct build_id id, const char *source)
{
	struct libdebuginfod library;
	void *client = load(&library) ? library.begin() : NULL;
	char *path = NULL;
	int fd;

	if (!client) {
		msg_warning("DEBUGINFOD_URLS is not used, since libdebuginfod cannot be loaded");
		msg_hint("install libdebuginfod1 or elfutils-debuginfod-client");
		return NULL;
	}
	fd = source ? library.find_source(client, id.bytes, id.size, source, &path) :
		      library.find_debuginfo(client, id.bytes, id.size, &path);
	library.end(client);
	if (fd >= 0)
		close(fd);
	else if (!source)
		msg_warning("no server in DEBUGINFOD_URLS gave the debug file: %s", strerror(-fd));
	return fd < 0 ? NULL : path;
}
