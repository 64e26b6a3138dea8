/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The descriptor of a file that now holds the data. It is the same one each time. */
int fuzz_file(const void *data, size_t size);

/*
 * Runs one of the commands that read files on the data, chosen by its size. With KTRAIL_FUZZ_SAVE
 * set, it first saves the data under that name and prints the command line.
 */
void fuzz_view(const void *data, size_t size);

#endif
