// SPDX-License-Identifier: GPL-2.0
/* Reads the kernel release, the version and the signer from a module's file. */
#include "elf/modfile.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "codec/decompress.h"
#include "elf/file.h"

#define XZ_MAGIC "\3757zXZ"
#define SIGNED_MARK "~Module signature appended~\n"
/* The kernel's struct module_signature lies before the mark, and ends with the signature's size. */
#define DESCRIPTOR_SIZE 12
#define COMMON_NAME_OID "\x06\x03\x55\x04\x03"

/* libdw undoes xz, but not always zstd. */
static void add_xz(int fd, struct buffer *image)
{
	Elf *elf = dwelf_elf_begin(fd);
	size_t size;
	const char *data = elf ? elf_rawfile(elf, &size) : NULL;

	if (data)
		buffer_add(image, data, size);
	elf_end(elf);
}

void modfile_unpack(const char *path, struct buffer *image)
{
	struct stream stream = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
				 .name = path };
	size_t length;

	if (stream.fd < 0)
		return;
	elf_version(EV_CURRENT);
	if (stream_starts(&stream, XZ_MAGIC, strlen(XZ_MAGIC))) {
		add_xz(stream.fd, image);
	} else {
		unpack_compression(&stream);
		for (; (length = stream_peek(&stream, 1)); stream_skip(&stream, length))
			buffer_add(image, stream_data(&stream), length);
	}
	close(stream.fd);
	stream_free(&stream);
}

/* A PKCS#7 signature names its key by the issuer, in DER: the OID, a tag, a length, the text. */
static char *find_signer(const struct buffer *image)
{
	size_t tail = DESCRIPTOR_SIZE + strlen(SIGNED_MARK), skip = strlen(COMMON_NAME_OID) + 2;
	const char *end, *name;
	uint32_t size;

	if (image->length < tail)
		return NULL;
	end = image->data + image->length - tail;
	if (memcmp(end + DESCRIPTOR_SIZE, SIGNED_MARK, strlen(SIGNED_MARK)))
		return NULL;
	memcpy(&size, end + DESCRIPTOR_SIZE - sizeof(size), sizeof(size));
	size = MIN(be32toh(size), image->length - tail);
	name = memmem(end - size, size, COMMON_NAME_OID, strlen(COMMON_NAME_OID));
	if (!name || (size_t)(end - name) < skip)
		return xstrdup("");
	name += skip;
	return xstrndup(name, MIN((uint8_t)name[-1], end - name));
}

void modfile_read(struct modfile *file, const char *path)
{
	struct buffer image = { 0 };
	Elf *elf;

	*file = (struct modfile){ .path = xstrdup(path) };
	modfile_unpack(path, &image);
	file->signer = find_signer(&image);
	elf = image.length ? elf_memory(image.data, image.length) : NULL;
	if (elf) {
		file->release = elf_module_info(elf, "vermagic=");
		file->version = elf_module_info(elf, "version=");
	}
	elf_end(elf);
	buffer_free(&image);
}

void modfile_release(struct modfile *file)
{
	free(file->path);
	free(file->release);
	free(file->version);
	free(file->signer);
	*file = (struct modfile){ 0 };
}
