// SPDX-License-Identifier: GPL-2.0
/*
 * Implements os/modules.h for the static program, since libkmod cannot be linked statically.
 *
 * This reads depmod's text files. It knows no aliases, and of modprobe.d only the install commands.
 */
#include "os/modules.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "elf/modfile.h"
#include "os/kernel.h"

static void to_underscores(char *name)
{
	for (; (name = strchr(name, '-')); name++)
		*name = '_';
}

/* Of the path that @text starts with. The caller frees it. */
static char *name_of(const char *text)
{
	const char *base = memrchr(text, '/', strcspn(text, ": \n"));
	char *name;

	base = base ? base + 1 : text;
	name = xstrndup(base, strcspn(base, ".: \n"));
	to_underscores(name);
	return name;
}

/* The line of an index that starts with the module's path, or NULL. The caller frees it. */
static char *find_line(const char *index, const char *module)
{
	char *path = xasprintf("/lib/modules/%s/%s", kernel_release(), index);
	char *wanted = xstrdup(module), *line = NULL;
	FILE *file = fopen(path, "re");
	bool found = false;
	size_t size = 0;

	to_underscores(wanted);
	while (file && !found && getline(&line, &size, file) > 0) {
		char *name = name_of(line);

		found = !strcmp(name, wanted);
		free(name);
	}
	if (file)
		fclose(file);
	free(wanted);
	free(path);
	if (found)
		return line;
	free(line);
	return NULL;
}

char *modules_path(const char *name)
{
	char *line = find_line("modules.dep", name), *path;

	if (!line)
		return NULL;
	line[strcspn(line, ":")] = '\0';
	path = *line == '/' ? xstrdup(line) :
			      xasprintf("/lib/modules/%s/%s", kernel_release(), line);
	free(line);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

bool modules_built_in(const char *name)
{
	char *line = find_line("modules.builtin", name);
	bool found = line;

	free(line);
	return found;
}

void modules_needed(const char *name, void (*found)(void *context, const char *module),
		    void *context)
{
	char *line = find_line("modules.dep", name), *rest = line, *path;

	while ((path = strsep(&rest, ": \n"))) {
		char *module = name_of(path);

		if (*module)
			found(context, module);
		free(module);
	}
	free(line);
}

static char *find_install_command(const char *path, const char *name)
{
	char *line = NULL, *command = NULL, *pattern;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	while (file && !command && getline(&line, &size, file) > 0) {
		char *rest, *word = strtok_r(line, " \t\n", &rest);

		if (!word || strcmp(word, "install") || !(pattern = strtok_r(NULL, " \t\n", &rest)))
			continue;
		rest += strspn(rest, " \t");
		if (!fnmatch(pattern, name, 0))
			command = xstrndup(rest, strcspn(rest, "\n"));
	}
	if (file)
		fclose(file);
	free(line);
	return command;
}

char *modules_install_command(const char *name)
{
	static const char *const folders[] = { "/etc", "/run", "/usr/local/lib", "/usr/lib",
					       "/lib" };
	char *command = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(folders) && !command; i++) {
		char *path = xasprintf("%s/modprobe.d", folders[i]);
		DIR *folder = opendir(path);

		for (struct dirent *entry; folder && !command && (entry = readdir(folder));) {
			char *file = xasprintf("%s/%s", path, entry->d_name);

			if (!fnmatch("*.conf", entry->d_name, FNM_PERIOD))
				command = find_install_command(file, name);
			free(file);
		}
		if (folder)
			closedir(folder);
		free(path);
	}
	return command;
}

int modules_insert(const char *path)
{
	struct buffer image = { 0 };
	int status, fd;

	/* Given a descriptor, security modules can judge the file itself. */
	if (!strcmp(strrchr(path, '.') ?: "", ".ko")) {
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			return -errno;
		status = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
		close(fd);
		return status;
	}
	modfile_unpack(path, &image);
	status = syscall(SYS_init_module, image.data, image.length, "") ? -errno : 0;
	buffer_free(&image);
	return status;
}
