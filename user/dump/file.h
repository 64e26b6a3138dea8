/* SPDX-License-Identifier: GPL-2.0 */
/* Reads physical memory from a crash dump, in whichever format it is. */
#ifndef DUMP_FILE_H
#define DUMP_FILE_H

#include <stdint.h>

#include "codec/stream.h"

#define DUMP_COPY_AGAIN "it may be damaged or cut short; copy it again"

struct dump_file;

/* Whether the stream starts as a dump of a kernel does. Consumes nothing. */
bool dump_file_recognize(struct stream *stream);

/* Returns NULL after reporting. @fd must allow seeking, and stays the caller's. */
struct dump_file *dump_file_open(const char *name, int fd);
void dump_file_close(struct dump_file *file);

/* Memory that the dump leaves out reads as zeroes. Returns NULL, or why it cannot be read. */
const char *dump_file_read(struct dump_file *file, uint64_t address, void *to, size_t size);

/* Whether it is known to leave out a page that need not have been all zeroes. */
bool dump_file_lacks(struct dump_file *file, uint64_t address);

/* The most memory that a file of its size can hold. A damaged header may claim any amount. */
uint64_t dump_file_capacity(const struct dump_file *file);

/* Moves @address to the first page from there on that the dump holds. False if there is none. */
bool dump_file_next_page(struct dump_file *file, uint64_t *address);

#endif
