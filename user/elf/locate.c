// SPDX-License-Identifier: GPL-2.0
/* Finds a program or a library by the name that a user would give it. */
#include "elf/locate.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "elf/arch.h"
#include "elf/binary.h"

#define SYSTEM_LIBRARIES "/lib64:/usr/lib64:/lib:/usr/lib"
#define MAX_PROGRAMS 16
#define MAX_INCLUDES 4

/* libc.so.6 and libc-2.31.so are libc; libcap.so.2 and libc-client.so are not. */
static bool is_library_named(const char *file, const char *name)
{
	size_t length = strlen(name);
	const char *rest;

	if (strncmp(file, name, length))
		return false;
	rest = file + length;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	if (*rest == '-')
		rest = strstr(rest, ".so") == rest + strspn(rest, "-.0123456789") - 1 ? ".so" : "";
	return !strncmp(rest, ".so", 3);
}

/* Linker scripts such as libc.so, and 32-bit libraries, have the same names. */
static bool is_native(const char *path)
{
	struct stat status;
	int fd = open_regular(-1, path, 0, &status);
	Elf64_Ehdr header;
	bool native;

	if (fd < 0)
		return false;
	native = read(fd, &header, sizeof(header)) == sizeof(header) &&
		 !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_machine == ARCH_MACHINE &&
		 header.e_ident[EI_CLASS] == ELFCLASS64;
	close(fd);
	return native;
}

/* The newest version. */
static char *library_in(const char *folder, const char *name)
{
	DIR *entries = opendir(folder);
	struct dirent *entry;
	char *best = NULL;

	if (!entries)
		return NULL;
	while ((entry = readdir(entries))) {
		char *path;

		if (!is_library_named(entry->d_name, name))
			continue;
		path = xasprintf("%s/%s", folder, entry->d_name);
		if ((!best || strverscmp(path, best) > 0) && is_native(path)) {
			free(best);
			best = path;
		} else {
			free(path);
		}
	}
	closedir(entries);
	return best;
}

static char *program_in(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_mode & 0111)
		return path;
	free(path);
	return NULL;
}

static char *search_list(const char *list, const char *name,
			 char *(*search)(const char *folder, const char *name))
{
	char *copy = xstrdup(list ?: ""), *rest = copy, *folder, *found = NULL;

	while (!found && (folder = strsep(&rest, ":")))
		found = *folder ? search(folder, name) : NULL;
	free(copy);
	return found;
}

/* Searches the folders that the files like /etc/ld.so.conf list. */
static char *search_configured(const char *pattern, const char *name, int depth)
{
	char line[PATH_MAX], word[PATH_MAX], *found = NULL;
	glob_t files;

	if (depth > MAX_INCLUDES || glob(pattern, 0, NULL, &files))
		return NULL;
	for (size_t i = 0; i < files.gl_pathc && !found; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");

		while (file && !found && fgets(line, sizeof(line), file)) {
			if (sscanf(line, " include %s", word) == 1) {
				char *included =
					xasprintf("%s%s", *word == '/' ? "" : "/etc/", word);

				found = search_configured(included, name, depth + 1);
				free(included);
			} else if (sscanf(line, "%s", word) == 1 && *word == '/') {
				found = library_in(word, name);
			}
		}
		if (file)
			fclose(file);
	}
	globfree(&files);
	return found;
}

static char *search_libraries(const char *name)
{
	return search_list(getenv("LD_LIBRARY_PATH"), name, library_in) ?:
		       search_configured("/etc/ld.so.conf", name, 0)	?:
		       search_list(SYSTEM_LIBRARIES, name, library_in);
}

/* A path through /proc, unless the plain one leads to the same file. */
static char *seen_by(uint32_t pid, const char *path)
{
	char *inside = xasprintf("/proc/%u/root%s", pid, path);
	struct stat theirs, ours;

	if (!stat(inside, &theirs) &&
	    (stat(path, &ours) || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
		return inside;
	free(inside);
	return realpath(path, NULL);
}

char *locate_mapped(const char *name, uint32_t pid)
{
	char line[PATH_MAX + 128], *found = NULL;
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%u/maps", pid);
	maps = fopen(line, "re");
	if (!maps)
		return NULL;
	while (!found && fgets(line, sizeof(line), maps)) {
		char *path = strchr(line, '/'), *deleted = strstr(line, " (deleted)\n");
		unsigned long start, end;

		*(deleted ?: strchrnul(line, '\n')) = '\0';
		if (!path ||
		    (strcmp(basename(path), name) && !is_library_named(basename(path), name)))
			continue;
		if (deleted && sscanf(line, "%lx-%lx", &start, &end) == 2)
			found = xasprintf("/proc/%u/map_files/%lx-%lx", pid, start, end);
		else
			found = seen_by(pid, path);
	}
	fclose(maps);
	return found;
}

static char *search_system(const char *name)
{
	char *library = xasprintf("lib%s", name), *real;
	char *found = search_list(getenv("PATH"), name, program_in) ?:
			      search_libraries(name)		    ?:
								      search_libraries(library);

	real = found ? realpath(found, NULL) : NULL;
	free(library);
	free(found);
	return real;
}

char *locate_installed(const char *name)
{
	return strchr(name, '/') ? realpath(name, NULL) : search_system(name);
}

string_array locate_programs(char *const *command)
{
	string_array found = { 0 };

	for (; command && *command; command++) {
		char *words = xstrdup(*command), *rest = words, *word;

		if (found.count < MAX_PROGRAMS && !access(words, X_OK) && strchr(words, '/'))
			array_push(&found, xstrdup(strsep(&rest, "")));
		while (found.count < MAX_PROGRAMS && (word = strsep(&rest, " \t\n;&|()"))) {
			char *path = strchr(word, '/') ?
					     program_in(*word == '/' ? "" : ".", word) :
					     search_list(getenv("PATH"), word, program_in);

			if (path)
				array_push(&found, path);
		}
		free(words);
	}
	return found;
}

char *locate_binary(const char *name, uint32_t pid)
{
	char *path;

	if (strchr(name, '/')) {
		/* realpath() would resolve another namespace's /proc/PID/root to ktrail's own. */
		if (!strncmp(name, "/proc/", 6))
			path = xstrdup(name);
		else
			path = pid && *name == '/' ? seen_by(pid, name) : realpath(name, NULL);
		if (!path)
			msg_errno("cannot open '%s'", name);
		return path;
	}
	path = (pid ? locate_mapped(name, pid) : NULL) ?: search_system(name);
	if (path)
		return path;
	msg_error("there is no program '%s' on PATH, and no library of that name", name);
	if (!access(name, F_OK))
		msg_hint("for the file in this folder, write ./%s", name);
	else
		msg_hint("give its path; 'ldd PROGRAM' shows where a program's libraries are");
	return NULL;
}
