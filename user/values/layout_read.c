// SPDX-License-Identifier: GPL-2.0
/* Parses a layout. One from a crash dump may be damaged, so nothing in it is trusted. */
#include "codec/wire.h"
#include "values/layout.h"

struct parser {
	struct cursor cursor;
	struct arena *arena;
};

static void *make(struct parser *parser, size_t size)
{
	return memset(arena_take(parser->arena, size), 0, size);
}

static bool has_item(struct parser *parser)
{
	return take_bounded(&parser->cursor, 1) && !parser->cursor.bad;
}

static const char *take_name(struct parser *parser)
{
	const char *name = (const char *)parser->cursor.next;

	while (take_byte(&parser->cursor))
		continue;
	return name;
}

static void take_constants(struct parser *parser, struct constant **link)
{
	for (; has_item(parser); link = &(*link)->next) {
		*link = make(parser, sizeof(**link));
		(*link)->name = take_name(parser);
		(*link)->value = take_varint(&parser->cursor);
		(*link)->mask = take_varint(&parser->cursor);
	}
}

static bool has_sound_width(const struct shape *shape)
{
	if (shape->format == FORMAT_WIDE || shape->format == FORMAT_WIDE_HEX)
		return shape->bits == 128;
	return shape->format >= FORMAT_RECORD || (shape->bits && shape->bits <= 64);
}

static void take_shape(struct parser *parser, struct shape *shape, int depth)
{
	struct cursor *cursor = &parser->cursor;

	shape->format = take_bounded(cursor, FORMATS - 1);
	shape->bits = take_bounded(cursor, UINT32_MAX);
	shape->traits = take_byte(cursor);
	cursor->bad |= !has_sound_width(shape) || depth > LAYOUT_MAX_DEPTH;
	if (cursor->bad)
		return;
	if (shape->format == FORMAT_ENUM || shape->format == FORMAT_FLAGS) {
		take_constants(parser, &shape->constants);
	} else if (shape->format == FORMAT_ARRAY) {
		shape->length = take_bounded(cursor, UINT32_MAX);
		shape->parts = make(parser, sizeof(*shape));
		take_shape(parser, shape->parts, depth + 1);
	} else if (shape->format == FORMAT_RECORD) {
		for (struct shape **link = &shape->parts; has_item(parser); link = &(*link)->next) {
			*link = make(parser, sizeof(**link));
			(*link)->name = take_name(parser);
			(*link)->offset = take_bounded(cursor, UINT32_MAX);
			take_shape(parser, *link, depth + 1);
		}
	}
}

static void take_fields(struct parser *parser, struct layout_field **link)
{
	for (; has_item(parser); link = &(*link)->next) {
		struct layout_field *field = *link = make(parser, sizeof(*field));

		field->shape.name = take_name(parser);
		field->flags = take_byte(&parser->cursor);
		field->traits = take_byte(&parser->cursor);
		field->words = take_bounded(&parser->cursor, LAYOUT_MAX_WORDS);
		field->skip = take_bounded(&parser->cursor, sizeof(uint64_t) - 1);
		take_shape(parser, &field->shape, 0);
	}
}

struct layout *layout_read(struct arena *arena, const void *data, size_t size)
{
	struct parser parser = { .arena = arena };
	struct layout *layout;

	if (!size)
		return NULL;
	layout = make(&parser, sizeof(*layout));
	parser.cursor.next = memcpy(arena_take(arena, size), data, size);
	parser.cursor.end = parser.cursor.next + size;
	take_fields(&parser, &layout->fields[false]);
	take_fields(&parser, &layout->fields[true]);
	return parser.cursor.bad || cursor_left(&parser.cursor) ? NULL : layout;
}
