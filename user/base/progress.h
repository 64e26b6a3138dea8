/* SPDX-License-Identifier: GPL-2.0 */
/* Shows on a terminal's stderr how far a long job has got. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdint.h>

/* A zeroed one shows nothing. */
struct progress {
	uint64_t total; /* bytes; 0 if unknown */
	uint64_t done;
	uint64_t due; /* when to draw next */
};

void progress_start(struct progress *progress, uint64_t total);
void progress_add(struct progress *progress, uint64_t bytes);

/* Takes the line off the screen, if it is there, so that something else can be printed. */
void progress_clear(void);

#endif
