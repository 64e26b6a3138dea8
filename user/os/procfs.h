/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the files of /proc and /sys, which do not tell their size. */
#ifndef OS_PROCFS_H
#define OS_PROCFS_H

#include <stdbool.h>

#include "base/buffer.h"

/* Reads a small file as a string without its last newline. False if it is unreadable or empty. */
bool procfs_read(const char *path, char *text, size_t size);

/* Appends a file of any length, or nothing if it cannot be read. */
void procfs_read_whole(const char *path, struct buffer *text);

/* The number after @label in a small file, or -1. */
long procfs_number(const char *path, const char *label);

#endif
