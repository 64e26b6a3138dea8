// SPDX-License-Identifier: GPL-2.0
/* Compresses the web page's data with zlib and encodes it in base64, which browsers can undo. */
#include "views/page/pack.h"

#include <resolv.h>

#include "base/message.h"

#define LARGEST_INPUT (1U << 30) /* zlib counts in 32 bits */

static void empty(struct packer *packer)
{
	const size_t length = sizeof(packer->packed) - packer->zlib.avail_out;
	const size_t room = (length + 2) / 3 * 4 + 1;
	struct buffer *text = &packer->output->text;

	text->length += b64_ntop(packer->packed, length, buffer_room(text, room), room);
	output_drain(packer->output);
	packer->zlib.next_out = packer->packed;
	packer->zlib.avail_out = sizeof(packer->packed);
}

void packer_init(struct packer *packer, struct output *output)
{
	packer->output = output;
	packer->zlib =
		(z_stream){ .next_out = packer->packed, .avail_out = sizeof(packer->packed) };
	if (deflateInit(&packer->zlib, Z_BEST_SPEED) != Z_OK)
		die("out of memory");
}

void packer_add(struct packer *packer, const struct buffer *data)
{
	for (size_t done = 0; done < data->length; done += LARGEST_INPUT) {
		packer->zlib.next_in = (unsigned char *)data->data + done;
		packer->zlib.avail_in = MIN(data->length - done, LARGEST_INPUT);
		while (packer->zlib.avail_in) {
			deflate(&packer->zlib, Z_NO_FLUSH);
			if (!packer->zlib.avail_out)
				empty(packer);
		}
	}
}

void packer_finish(struct packer *packer)
{
	while (deflate(&packer->zlib, Z_FINISH) == Z_OK)
		if (!packer->zlib.avail_out)
			empty(packer);
	empty(packer);
	deflateEnd(&packer->zlib);
}
