// SPDX-License-Identifier: GPL-2.0
/* Demangles symbols. libiberty's allocators clash with base/alloc.h, hence the callbacks. */
#include "elf/demangle.h"

#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as in Fedora's binutils-devel */
#endif
#undef ARRAY_SIZE

#include "base/buffer.h"

size_t symbol_hot_length(const char *name)
{
	for (const char *cold = name; *cold && (cold = strstr(cold + 1, ".cold"));) {
		const char *rest = cold + strlen(".cold");

		if (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")]))
			return cold - name;
	}
	return strlen(name);
}

static void add_piece(const char *piece, size_t length, void *text)
{
	buffer_add(text, piece, length);
}

/* Rust goes first, because its older symbols are valid C++ too. */
char *symbol_demangle(const char *name)
{
	struct buffer bare = { 0 }, readable = { 0 };

	buffer_add(&bare, name, MIN(strcspn(name, "@"), symbol_hot_length(name)));
	if (!rust_demangle_callback(buffer_string(&bare), DMGL_NO_OPTS, add_piece, &readable)) {
		readable.length = 0;
		if (!cplus_demangle_v3_callback(bare.data, DMGL_NO_OPTS, add_piece, &readable)) {
			buffer_free(&readable);
			return bare.data;
		}
	}
	buffer_free(&bare);
	return buffer_string(&readable);
}
