// SPDX-License-Identifier: GPL-2.0
/* Chooses the format of each value by its type and name, and writes that down as a layout. */
#include "codec/wire.h"
#include "values/field.h"

/* Past the first, enums are shown as numbers. Past the second, structs are cut. */
#define ROOM_FOR_CONSTANTS (12 << 10)
#define ROOM_FOR_MEMBERS (16 << 10)

struct writer {
	struct buffer *out;
	size_t start;
	struct facts *facts;
	const struct field *field;
	const char *owner; /* of the part that is being written */
	bool omitting;
};

static void add_part(struct writer *writer, const struct member *part, int depth);

static bool is_among(const char *name, const char *const *names)
{
	const char *last = strrchr(name, '_');

	for (name = last ? last + 1 : name; *names; names++)
		if (*name == **names && !strcmp(name, *names))
			return true;
	return false;
}

static enum format integer_format(struct type type, const char *name)
{
	static const char *const errors[] = { "err", "error",  "errno",	 "ret", "retval",
					      "rc",  "result", "status", "res", NULL };
	static const char *const addresses[] = { "addr", "address", "vaddr", "ip", NULL };
	static const char *const hosts[] = { "ip",    "sip",	   "dip", "tip",  "src",
					     "dst",   "gw",	   "gw4", "mask", "gateway",
					     "local", "broadcast", NULL };
	static const char *const types[] = { "umode_t", "uintptr_t", "dev_t", "__be32", NULL };
	static const enum format formats[] = { FORMAT_OCTAL, FORMAT_HEX, FORMAT_DEVICE,
					       FORMAT_IP_WORD };
	int index;

	if (type_is_char(type))
		return FORMAT_CHAR;
	if (type_is_signed(type))
		return is_among(name, errors) ? FORMAT_ERROR : FORMAT_SIGNED;
	index = type_called_one_of(type, types);
	if (index >= 0 &&
	    (formats[index] != FORMAT_IP_WORD || strstr(name, "addr") || is_among(name, hosts)))
		return formats[index];
	if (type_size(type) == sizeof(uint64_t) && is_among(name, addresses))
		return FORMAT_HEX;
	return FORMAT_UNSIGNED;
}

/* Tracepoints and allocators are told who called in a plain word. */
static bool is_return_address(struct type type, const char *name)
{
	return (*name == 'l' || *name == 'c') &&
	       (!strcmp(name, "location") || !strcmp(name, "call_site") ||
		!strcmp(name, "callsite") || !strcmp(name, "caller")) &&
	       (type_class(type) == TYPE_POINTER ? type_class(type_target(type)) == TYPE_VOID :
						   type_size(type) == sizeof(uint64_t));
}

static enum format natural_format(struct type type, const char *name)
{
	if (is_return_address(type, name))
		return FORMAT_SYMBOL;
	switch (type_class(type)) {
	case TYPE_BOOL:
		return FORMAT_BOOL;
	case TYPE_ENUM:
		return FORMAT_ENUM;
	case TYPE_POINTER:
		return type_points_to_function(type) ? FORMAT_SYMBOL : FORMAT_POINTER;
	default:
		return integer_format(type, name);
	}
}

static bool has_room(const struct writer *writer, size_t room)
{
	return writer->out->length - writer->start < room;
}

static void begin_item(struct buffer *out, const char *name)
{
	buffer_putc(out, 1);
	buffer_add(out, name, strlen(name) + 1);
}

static void begin_shape(struct buffer *out, enum format format, uint64_t bits, uint8_t traits)
{
	buffer_putc(out, format);
	add_varint(out, MIN(bits, UINT32_MAX));
	buffer_putc(out, traits);
}

static void add_constant(struct writer *writer, const char *name, uint64_t value, uint64_t mask)
{
	if (!has_room(writer, ROOM_FOR_CONSTANTS))
		return;
	begin_item(writer->out, name);
	add_varint(writer->out, value & mask);
	add_varint(writer->out, mask);
}

static void add_enumerators(struct writer *writer, struct type type)
{
	const uint64_t size = type_size(type);
	const uint64_t mask = size < sizeof(mask) ? (1ULL << 8 * size) - 1 : ~0ULL;

	for (uint32_t i = 0; i < type_length(type); i++) {
		uint64_t value;
		const char *name = type_enumerator(type, i, &value);

		add_constant(writer, name, value, mask);
	}
	buffer_putc(writer->out, 0);
}

static void add_flags(struct writer *writer, unsigned int sets)
{
	const flag_array *flags = facts_flags(writer->facts);

	for (size_t i = 0; i < flags->count; i++) {
		const struct ktrail_flag *flag = &flags->items[i];

		if (sets >> flag->set & 1)
			add_constant(writer, flag->name, flag->value, flag->mask);
	}
	buffer_putc(writer->out, 0);
}

static void add_scalar(struct writer *writer, const struct member *scalar, enum format format,
		       uint8_t traits)
{
	const struct type type = scalar->type;
	const bool integer = type_class(type) == TYPE_INTEGER;
	const unsigned int sets =
		integer && !format ? flag_sets_of(type, writer->owner, scalar->name) : 0;

	format = sets ? FORMAT_FLAGS : format ?: natural_format(type, scalar->name);
	if ((format == FORMAT_ENUM || sets) && type_is_signed(type))
		traits |= SHAPE_SIGNED;
	if (integer && type_is_big_endian(type) && scalar->bit_size == 8 * type_size(type))
		traits |= SHAPE_BIG_ENDIAN;
	begin_shape(writer->out, format, scalar->bit_size, traits);
	if (format == FORMAT_ENUM)
		add_enumerators(writer, type);
	else if (sets)
		add_flags(writer, sets);
}

static void add_record(struct writer *writer, const struct member *record, int depth)
{
	begin_shape(writer->out, FORMAT_RECORD, 8 * type_size(record->type), 0);
	for (uint32_t i = 0; i < type_length(record->type) && !writer->omitting; i++) {
		struct member member = type_member(record->type, i);

		begin_item(writer->out, member.name);
		add_varint(writer->out, member.bit_offset);
		member.bit_offset += record->bit_offset;
		writer->owner = type_tag(record->type);
		add_part(writer, &member, depth + 1);
	}
	buffer_putc(writer->out, 0);
}

static void add_array(struct writer *writer, const struct member *array, int depth)
{
	const struct member element = { array->name, type_target(array->type), array->bit_offset };
	const uint32_t length = type_length(array->type);

	if (type_is_char(element.type) && !writer->field->format) {
		begin_shape(writer->out, FORMAT_CHARACTERS, 8ULL * length, 0);
		return;
	}
	begin_shape(writer->out, FORMAT_ARRAY, 8 * type_size(array->type), 0);
	add_varint(writer->out, length);
	if (length)
		add_part(writer, &element, depth + 1);
	else
		begin_shape(writer->out, FORMAT_UNKNOWN, 0, 0);
}

static void add_part(struct writer *writer, const struct member *part, int depth)
{
	const uint64_t bits = part->bit_size ?: 8 * type_size(part->type);
	const enum type_class class = type_class(part->type);
	const enum format format = writer->field->format;

	writer->omitting = depth == LAYOUT_MAX_DEPTH || part->bit_offset > 8 * FIELD_MAX_BYTES ||
			   !has_room(writer, ROOM_FOR_MEMBERS);
	if (writer->omitting)
		begin_shape(writer->out, FORMAT_OMITTED, 0, 0);
	else if (!format && address_size(part->type, part->name))
		begin_shape(writer->out, FORMAT_ADDRESS, bits, 0);
	else if (class == TYPE_RECORD)
		add_record(writer, part, depth);
	else if (class == TYPE_ARRAY)
		add_array(writer, part, depth);
	else if (class == TYPE_INTEGER && bits == 128)
		begin_shape(writer->out, format == FORMAT_HEX ? FORMAT_WIDE_HEX : FORMAT_WIDE, bits,
			    type_is_signed(part->type) ? SHAPE_SIGNED : 0);
	else if (class != TYPE_FLOAT && bits && bits <= 64)
		add_scalar(writer, &(struct member){ part->name, part->type, 0, bits }, format, 0);
	else
		begin_shape(writer->out, FORMAT_UNKNOWN, bits, 0);
}

static bool may_fail(const struct field *field)
{
	const struct parameter result = { .type = field->type, .location = { IN_RESULT } };

	return field->is_result && !field->format && type_class(field->type) != TYPE_POINTER &&
	       result_kind(&result) != KTRAIL_RESULT_NEVER_FAILS;
}

static void add_field_item(struct writer *writer, const struct field *field)
{
	const struct member whole = { field->own_name, field->type, 0, field->bits };
	const char head[] = { field->flags, field->traits, field->words, field->skip };

	writer->field = field;
	writer->owner = field->owner;
	begin_item(writer->out, field->name);
	buffer_add(writer->out, head, sizeof(head));
	if (field->compound)
		add_part(writer, &whole, 0);
	else if (field->traits & FIELD_BYTES)
		begin_shape(writer->out, field->format, 64, 0);
	else
		add_scalar(writer, &whole,
			   field->format			?:
				   field->flags & VALUE_GUESSED ? FORMAT_GUESS :
								  0,
			   may_fail(field) ? SHAPE_MAY_FAIL : 0);
}

void layout_write(const struct value_layout *layout, struct facts *facts, struct buffer *out)
{
	struct writer writer = { out, out->length, facts };

	for (int at_return = 0; at_return < 2; at_return++) {
		for (size_t i = 0; i < layout->fields[at_return].count; i++)
			add_field_item(&writer, &layout->fields[at_return].items[i]);
		buffer_putc(out, 0);
	}
}
