/* SPDX-License-Identifier: GPL-2.0 */
/* Formats the raw data that a program fetched as named values. */
#ifndef VALUES_FORMATTER_H
#define VALUES_FORMATTER_H

#include "model/values.h"
#include "values/layout.h"

/* Appends the symbol that covers the address, and returns whether one does. */
typedef bool symbol_finder(void *context, uint64_t address, struct buffer *text);

struct formatter {
	symbol_finder *locate; /* or NULL */
	void *context;
	struct buffer text;
};

/* Appends a value for each field, as values_add() does. @data is one part's, and may be anything. */
void format_values(struct formatter *formatter, const struct layout *layout, bool at_return,
		   const void *data, size_t size, struct buffer *packed);

/* Whether the program that made them was for another build of a module. */
bool values_are_stale(const void *data, size_t size);

/*
 * word.c: fills in @value's type and number, and adds to its flags. What text it has is appended to
 * the formatter's.
 */
void format_word(struct formatter *formatter, const struct shape *shape, uint64_t word,
		 struct value *value);

/* compound.c: these append to the text. Of a struct or an array, @size bytes were read. */
void format_compound(struct formatter *formatter, const struct shape *shape, const uint8_t *bytes,
		     size_t size);
void format_quoted(struct buffer *text, const uint8_t *bytes, size_t size, char quote);

/* packet.c: appends the addresses of the IP packet that starts there. False if it is none. */
bool format_packet(struct buffer *text, const uint8_t *bytes, size_t size);

/* Appends an IPv4, MAC or IPv6 address, by its size. False if it is none. */
bool format_address(struct buffer *text, const uint8_t *bytes, size_t size);

#endif
