// SPDX-License-Identifier: GPL-2.0
/* Formats the raw data that a program fetched as named values. */
#include "values/formatter.h"

#include "ktrail.h"
#include "values/errors.h"

/* What was fetched for one field. */
struct fetched {
	uint64_t words[LAYOUT_MAX_WORDS];
	bool faulty; /* a word is */
	struct ktrail_value head; /* of the bytes */
	const uint8_t *bytes;
};

/* What is missing from the data counts as a fault. */
static const uint8_t *take(struct values *rest, struct ktrail_value *head)
{
	const uint8_t *bytes = NULL;
	size_t size = 0;

	if (rest->size >= sizeof(*head)) {
		memcpy(head, rest->data, sizeof(*head));
		size = sizeof(*head) + roundup(head->size, sizeof(uint32_t));
	}
	if (size && size <= rest->size) {
		bytes = rest->data + sizeof(*head);
		rest->data += size;
		rest->size -= size;
	} else {
		*head = (struct ktrail_value){ KTRAIL_VALUE_FAULT };
		rest->size = 0;
	}
	return bytes;
}

static void take_field(struct values *rest, const struct layout_field *field,
		       struct fetched *fetched)
{
	fetched->faulty = !field->words && !(field->traits & FIELD_BYTES) && field->shape.bits;
	for (int i = 0; i < field->words; i++) {
		const uint8_t *word = take(rest, &fetched->head);

		if (fetched->head.state == KTRAIL_VALUE_WHOLE &&
		    fetched->head.size == sizeof(uint64_t))
			memcpy(&fetched->words[i], word, sizeof(uint64_t));
		else
			fetched->faulty = true;
	}
	if (field->traits & FIELD_BYTES)
		fetched->bytes = take(rest, &fetched->head);
}

static bool is_text(const struct fetched *fetched)
{
	if (!fetched->bytes || fetched->head.state > KTRAIL_VALUE_CUT || !fetched->head.size)
		return false;
	for (size_t i = 0; i < fetched->head.size; i++) {
		uint8_t byte = fetched->bytes[i];

		if (byte > '~' || (byte < ' ' && byte != '\n' && byte != '\t'))
			return false;
	}
	return true;
}

static void format_fault(struct formatter *formatter, const struct layout_field *field,
			 const struct fetched *fetched, struct value *value)
{
	if (fetched->head.size != sizeof(value->number))
		return;
	memcpy(&value->number, fetched->bytes, sizeof(value->number));
	if (field->traits & FIELD_POINTED && (!value->number || is_error(value->number)))
		format_word(formatter, &(struct shape){ .format = FORMAT_POINTER, .bits = 64 },
			    value->number, value);
}

static void format_bytes(struct formatter *formatter, const struct layout_field *field,
			 const struct fetched *fetched, struct value *value)
{
	bool cut = fetched->head.state == KTRAIL_VALUE_CUT;
	struct buffer *text = &formatter->text;
	size_t size = fetched->head.size;

	value->type = VALUE_WORD;
	if (field->shape.format >= FORMAT_RECORD) {
		format_compound(formatter, &field->shape, fetched->bytes, size);
	} else if (field->shape.format == FORMAT_PACKET) {
		if (!format_packet(text, fetched->bytes, size))
			value->type = VALUE_FAULT;
	} else if (field->shape.format == FORMAT_IP || field->shape.format == FORMAT_MAC) {
		if (cut || !format_address(text, fetched->bytes, size))
			value->type = VALUE_FAULT;
	} else if (field->shape.format == FORMAT_DUMP) {
		for (size_t i = 0; i < size; i++)
			buffer_printf(text, "%c%02x", i ? ' ' : '<', fetched->bytes[i]);
		buffer_puts(text, !size ? "<>" : cut ? " ...>" : ">");
	} else if (memchr(fetched->bytes, 0, size)) {
		/* A string's text cannot hold a zero. */
		format_quoted(text, fetched->bytes, size, '"');
		buffer_puts(text, cut ? "..." : "");
	} else {
		buffer_add(text, fetched->bytes, size);
		value->type = VALUE_STRING;
		value->flags |= cut ? VALUE_CUT : 0;
	}
}

static void format_named(struct formatter *formatter, const struct layout_field *field,
			 const struct fetched *fetched, struct value *value)
{
	format_word(formatter, &field->shape, fetched->words[0], value);
	if (!is_text(fetched))
		return;
	value->flags |= VALUE_NAMED;
	buffer_putc(&formatter->text, ' ');
	format_quoted(&formatter->text, fetched->bytes, fetched->head.size, '"');
	buffer_puts(&formatter->text, fetched->head.state == KTRAIL_VALUE_CUT ? "..." : "");
}

static void format_field(struct formatter *formatter, const struct layout_field *field,
			 const struct fetched *fetched, struct value *value)
{
	size_t size = field->words * sizeof(uint64_t);

	if (field->shape.format == FORMAT_NAMED) {
		format_named(formatter, field, fetched, value);
	} else if (field->traits & FIELD_BYTES && (!field->words || is_text(fetched))) {
		if (fetched->head.state <= KTRAIL_VALUE_CUT)
			format_bytes(formatter, field, fetched, value);
		else
			format_fault(formatter, field, fetched, value);
	} else if (field->shape.format >= FORMAT_RECORD) {
		value->type = VALUE_WORD;
		format_compound(formatter, &field->shape,
				(const uint8_t *)fetched->words + field->skip,
				size - MIN(size, field->skip));
	} else {
		format_word(formatter, &field->shape, fetched->words[0], value);
	}
}

bool values_are_stale(const void *data, size_t size)
{
	struct ktrail_value head;

	take(&(struct values){ data, size }, &head);
	return head.state == KTRAIL_VALUE_STALE;
}

/* A program that shows nothing has had a condition to test. */
static void format_stale(const struct layout *layout, bool at_return, struct buffer *packed)
{
	if (!layout->fields[false] && !layout->fields[true])
		values_add(packed, &(struct value){ "if", "stale", .type = VALUE_FAULT });
	for (const struct layout_field *field = layout->fields[at_return]; field;
	     field = field->next)
		if (!(field->traits & FIELD_RETRY))
			values_add(packed,
				   &(struct value){ field->shape.name, "stale", 0, VALUE_FAULT,
						    field->flags & VALUE_RESULT });
}

void format_values(struct formatter *formatter, const struct layout *layout, bool at_return,
		   const void *data, size_t size, struct buffer *packed)
{
	struct values rest = { data, size };

	if (values_are_stale(data, size)) {
		format_stale(layout, at_return, packed);
		return;
	}
	for (const struct layout_field *field = layout->fields[at_return]; field;
	     field = field->next) {
		struct value value = { field->shape.name, .type = VALUE_FAULT,
				       .flags = field->flags };
		struct fetched fetched = { 0 };

		take_field(&rest, field, &fetched);
		if (field->traits & FIELD_RETRY && fetched.head.state > KTRAIL_VALUE_CUT)
			continue;
		formatter->text.length = 0;
		if (!fetched.faulty)
			format_field(formatter, field, &fetched, &value);
		value.text = buffer_string(&formatter->text);
		values_add(packed, &value);
	}
}
