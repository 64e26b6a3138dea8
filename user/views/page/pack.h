/* SPDX-License-Identifier: GPL-2.0 */
/* Compresses the web page's data with zlib and encodes it in base64, which browsers can undo. */
#ifndef VIEWS_PAGE_PACK_H
#define VIEWS_PAGE_PACK_H

#include <zlib.h>

#include "base/output.h"

struct packer {
	z_stream zlib;
	struct output *output;
	unsigned char packed[3 << 14]; /* whole groups of base64 */
};

void packer_init(struct packer *packer, struct output *output);
void packer_add(struct packer *packer, const struct buffer *data);
void packer_finish(struct packer *packer);

#endif
