// SPDX-License-Identifier: GPL-2.0
/* Reads the files of /proc and /sys, which do not tell their size. */
#include "os/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READ_SIZE 65536

bool procfs_read(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

void procfs_read_whole(const char *path, struct buffer *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return;
	while ((length = TEMP_FAILURE_RETRY(read(fd, buffer_room(text, READ_SIZE), READ_SIZE))) > 0)
		text->length += length;
	close(fd);
}

long procfs_number(const char *path, const char *label)
{
	char text[1024];
	const char *found = procfs_read(path, text, sizeof(text)) ? strstr(text, label) : NULL;

	return found ? strtol(found + strlen(label), NULL, 10) : -1;
}
