/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the kernel release, the version and the signer from a module's file. */
#ifndef ELF_MODFILE_H
#define ELF_MODFILE_H

#include <stdbool.h>

#include "base/buffer.h"

/* What the file does not say is NULL. */
struct modfile {
	char *path;
	char *release; /* of the kernel that it was built for */
	char *version;
	char *signer; /* the common name of the key's issuer; "" if it is signed and has none */
};

void modfile_read(struct modfile *file, const char *path);
void modfile_release(struct modfile *file);

/* Appends the file's content without any gzip, xz or zstd, or nothing if it cannot be read. */
void modfile_unpack(const char *path, struct buffer *image);

#endif
