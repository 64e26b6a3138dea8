/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a text file into the program. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

/* Defines `name` as a string. The path is from the root of the source tree. */
#define EMBED_TEXT(name, path)                                                                   \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

#endif
