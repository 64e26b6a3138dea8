/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording's file or pipe. An earlier file is renamed only once the new one has begun. */
#ifndef RECORDING_DESTINATION_H
#define RECORDING_DESTINATION_H

#include <stddef.h>
#include <stdint.h>

struct destination {
	char *name; /* for messages */
	char *path; /* NULL for a pipe or a device, which is written in place */
	int fd;
	int folder; /* holds the name against other recordings; or -1 */
	uint64_t position;
	uint64_t size;
};

/* Returns 0 or -1, and changes no file. Call destination_free() either way. */
int destination_check(struct destination *destination, const char *path);

/* These return 0, -1 after reporting, or OUTPUT_CLOSED. A failed start changes no file. */
int destination_start(struct destination *destination, const void *data, size_t length);
int destination_write(struct destination *destination, const void *data, size_t length);
int destination_close(struct destination *destination);

/* Only where there is a path. */
int destination_write_at(struct destination *destination, uint64_t offset, const void *data,
			 size_t length);
int destination_truncate(struct destination *destination, uint64_t size);

void destination_free(struct destination *destination);

#endif
