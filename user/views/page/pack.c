// SPDX-License-Identifier: GPL-2.0
/* Compresses the web page's data with zlib and encodes it in base64, which browsers can undo. */
#include "views/page/pack.h"

#include <stdint.h>

#include "base/message.h"

#define LARGEST_INPUT (1U << 30) /* zlib counts in 32 bits */

static void add_base64(struct buffer *text, const unsigned char *data, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t i = 0; i < length; i += 3) {
		size_t bytes = MIN(length - i, 3);
		char *out = buffer_room(text, 4);
		uint32_t group = 0;

		for (size_t byte = 0; byte < bytes; byte++)
			group |= data[i + byte] << (16 - 8 * byte);
		for (size_t digit = 0; digit < 4; digit++)
			out[digit] = digit <= bytes ? digits[group >> (18 - 6 * digit) & 63] : '=';
		text->length += 4;
	}
}

static void empty(struct packer *packer)
{
	add_base64(&packer->output->text, packer->packed,
		   sizeof(packer->packed) - packer->zlib.avail_out);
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
