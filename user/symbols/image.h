/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the memory mappings of processes over time, to name addresses after they have exited. */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include "base/buffer.h"
#include "symbols/files.h"
#include "symbols/jit.h"

struct mapping {
	struct addr_range range;
	uint64_t offset;
	uint64_t time;
	struct binary *binary; /* NULL for anonymous memory */
};

/* A process from its fork or an exec to the next exec. */
struct image {
	uint32_t pid;
	uint64_t start;
	struct image *earlier; /* under the same pid */
	struct image *parent; /* whose mappings at `start` this has too */
	bool replaced;
	bool exited; /* its first thread, at least */
	uint8_t times_gone; /* times that images_forget_exited() has found it gone and not needed */
	ARRAY(struct mapping) mappings; /* in the order of time */

	uint64_t born; /* wall time of the fork */
	uint32_t inner_pid;
	uid_t user;
	int root;

	bool generates_code;
	struct jit_map *jit; /* or NULL */
	const char *jit_refused; /* why its map is not used, or NULL */
	uint64_t jit_round;
	uint64_t scan_round;
};

/* A zeroed one is empty. */
struct images {
	struct files files;
	ARRAY(struct image *) all;
	ARRAY(struct image *) generating;
	struct map latest; /* by pid */
	uint64_t round; /* each perf map is looked at once a round */
};

/* What a process had at an address. */
struct mapped_location {
	bool mapped;
	struct binary *binary;
	uint64_t offset; /* in that */
};

/* A process that is not known yet is looked up in /proc. */
struct image *images_find(struct images *images, uint32_t pid, uint64_t time);
void images_release(struct images *images);

void images_fork(struct images *images, uint32_t pid, uint32_t parent, uint64_t time,
		 uint64_t wall_time);
void images_exec(struct images *images, uint32_t pid, uint64_t time, uint64_t wall_time);
void images_map(struct images *images, const struct mapped_file *file, uint64_t time);
void images_exit(struct images *images, uint32_t pid);

/* Frees those that were gone at the last two calls too, unless a child has their mappings. */
void images_forget_exited(struct images *images);

/* Keeps up with the perf maps, which may be rewritten by the time that a stack needs them. */
void images_read_maps(struct images *images);

/* Adds what /proc shows and the latest image lacks. */
void images_scan(struct images *images, uint32_t pid, uint64_t time);

struct mapped_location image_locate(const struct image *image, uint64_t address, uint64_t time);
bool image_find_generated(struct images *images, struct image *image, uint64_t address,
			  struct jit_entry *entry);

/* Appends lines about perf maps that are stale or damaged. */
void images_remarks(const struct images *images, struct buffer *remarks);

#endif
