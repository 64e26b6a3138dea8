// SPDX-License-Identifier: GPL-2.0
/* Writes a recording's file or pipe. An earlier file is renamed only once the new one has begun. */
#include "recording/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/message.h"
#include "base/output.h"
#include "base/sudo.h"
#include "base/units.h"

static int fail(const struct destination *destination)
{
	return msg_errno("cannot write %s", destination->name);
}

static int use_stream(struct destination *destination, int fd)
{
	destination->fd = fd;
	if (fd < 0)
		return fail(destination);
	if (isatty(fd))
		return msg_error("a recording is binary and %s is a terminal; name a file with -o",
				 destination->name);
	return 0;
}

static int use_stdout(struct destination *destination)
{
	return use_stream(destination, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

/* Opens a new file of mode 0600 beside the path. Returns its name, or NULL after reporting. */
static char *create_temporary(struct destination *destination)
{
	char *temporary = xasprintf("%s.XXXXXX", destination->path);

	destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd >= 0)
		return temporary;
	fail(destination);
	free(temporary);
	return NULL;
}

/*
 * Two recordings under one name would each set the other aside. A name is held by a lock on the
 * byte of its folder that it hashes to, which needs no file and ends with the process. A folder
 * takes only shared locks, so this sets one and then looks for another's.
 */
static bool is_taken(int folder, const char *name, const char *suffix)
{
	char *whole = xasprintf("%s%s", name, suffix);
	struct flock lock = { .l_type = F_RDLCK,
			      .l_start = hash_string(0, whole) >> 2,
			      .l_len = 1 };

	free(whole);
	if (fcntl(folder, F_OFD_SETLK, &lock))
		return false;
	lock.l_type = F_WRLCK;
	return !fcntl(folder, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

static int take_name(struct destination *destination)
{
	const char *name = strrchr(destination->path, '/');
	char *copy = xstrdup(destination->path);

	name = name ? name + 1 : destination->path;
	destination->folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	free(copy);
	if (!is_taken(destination->folder, name, "") &&
	    !is_taken(destination->folder, name, ".old"))
		return 0;
	msg_error("another ktrail is recording to %s", destination->name);
	msg_hint("name another file with -o, or run this in another folder");
	return -1;
}

static int try_directory(struct destination *destination)
{
	char *temporary = take_name(destination) ? NULL : create_temporary(destination);

	if (!temporary)
		return -1;
	close(destination->fd);
	destination->fd = -1;
	unlink(temporary);
	free(temporary);
	return 0;
}

int destination_check(struct destination *destination, const char *path)
{
	bool dash = !strcmp(path, "-");
	struct stat file;

	*destination = (struct destination){
		.name = dash ? xstrdup("standard output") : xasprintf("'%s'", path),
		.fd = -1,
		.folder = -1,
	};
	if (dash)
		return use_stdout(destination);
	if (stat(path, &file)) {
		if (errno != ENOENT || !*path)
			return fail(destination);
		destination->path = xstrdup(path);
		return try_directory(destination);
	}
	if (is_stdout(&file))
		return use_stdout(destination);
	if (!S_ISREG(file.st_mode))
		return use_stream(destination, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
	/* A symbolic link stays, and the file behind it is replaced. */
	destination->path = realpath(path, NULL);
	if (!destination->path || access(path, W_OK))
		return fail(destination);
	return try_directory(destination);
}

static int put_in_place(const struct destination *destination, const char *temporary)
{
	char *old = xasprintf("%s.old", destination->path);
	bool set_aside = !rename(destination->path, old);
	int status = 0;

	if (!set_aside && errno != ENOENT) {
		status = msg_errno("cannot rename %s to '%s'", destination->name, old);
	} else if (rename(temporary, destination->path)) {
		status = fail(destination);
		if (set_aside)
			rename(old, destination->path);
	}
	free(old);
	return status;
}

int destination_start(struct destination *destination, const void *data, size_t length)
{
	char *temporary;
	int status;

	if (!destination->path)
		return destination_write(destination, data, length);
	temporary = create_temporary(destination);
	if (!temporary)
		return -1;
	sudo_hand_over(destination->fd);
	status = destination_write(destination, data, length) ?:
								put_in_place(destination, temporary);
	if (status)
		unlink(temporary);
	free(temporary);
	return status;
}

int destination_write(struct destination *destination, const void *data, size_t length)
{
	int status = write_fully(destination->fd, data, length);

	if (!status) {
		destination->position += length;
		destination->size = MAX(destination->size, destination->position);
	}
	if (status >= 0)
		return status;
	fail(destination);
	if (destination->path && destination->size)
		msg_hint("the first %s are kept, and can be read",
			 format_size(destination->size).text);
	return -1;
}

int destination_write_at(struct destination *destination, uint64_t offset, const void *data,
			 size_t length)
{
	if (lseek(destination->fd, offset, SEEK_SET) < 0)
		return fail(destination);
	destination->position = offset;
	return destination_write(destination, data, length);
}

int destination_truncate(struct destination *destination, uint64_t size)
{
	destination->size = size;
	return ftruncate(destination->fd, size) ? fail(destination) : 0;
}

int destination_close(struct destination *destination)
{
	int status = close(destination->fd);

	destination->fd = -1;
	return status ? fail(destination) : 0;
}

void destination_free(struct destination *destination)
{
	if (destination->fd >= 0)
		close(destination->fd);
	if (destination->folder >= 0)
		close(destination->folder);
	free(destination->name);
	free(destination->path);
}
