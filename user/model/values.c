// SPDX-License-Identifier: GPL-2.0
/*
 * Packs, unpacks and searches lists of named values.
 *
 * A packed value is its type, its flags, 8 bytes of number, and its name and text ended by zeros.
 */
#include "model/values.h"

#include <endian.h>

#include "base/alloc.h"

struct head {
	uint8_t type;
	uint8_t flags;
	uint64_t number;
} __attribute__((packed));

void values_add(struct buffer *packed, const struct value *value)
{
	struct head head = { value->type, value->flags, htole64(value->number) };
	const char *text = value->text ?: "";

	buffer_add(packed, &head, sizeof(head));
	buffer_add(packed, value->name, strlen(value->name) + 1);
	buffer_add(packed, text, strlen(text) + 1);
}

static const char *take_text(struct values *rest)
{
	const uint8_t *text = rest->data, *end = memchr(text, 0, rest->size);

	if (!end)
		return NULL;
	rest->size -= end + 1 - text;
	rest->data = end + 1;
	return (const char *)text;
}

bool values_next(struct values *rest, struct value *value)
{
	struct head head;

	if (rest->size < sizeof(head))
		return false;
	memcpy(&head, rest->data, sizeof(head));
	rest->data += sizeof(head);
	rest->size -= sizeof(head);
	value->type = head.type < VALUE_TYPES ? head.type : VALUE_WORD;
	value->flags = head.flags;
	value->number = le64toh(head.number);
	value->name = take_text(rest);
	value->text = value->name ? take_text(rest) : NULL;
	return value->text;
}

bool values_find(struct values values, const char *name, struct value *value)
{
	while (values_next(&values, value))
		if (!strcmp(value->name, name))
			return true;
	return false;
}

void values_add_once(struct buffer *packed, const struct value *value)
{
	struct value earlier;

	if (!values_find(values_in(packed), value->name, &earlier))
		values_add(packed, value);
}

struct values values_unique(struct values values, struct buffer *packed)
{
	struct value value;

	packed->length = 0;
	while (values_next(&values, &value))
		values_add_once(packed, &value);
	return values_in(packed);
}

struct values values_copy(struct values values)
{
	return (struct values){ values.size ? xmemdup(values.data, values.size) : NULL,
				values.size };
}
