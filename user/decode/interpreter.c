// SPDX-License-Identifier: GPL-2.0
/* Turns the raw values in records into named ones, by the layout that their tag stands for. */
#include "decode/interpreter.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/message.h"
#include "values/formatter.h"

struct interpreter {
	struct interpreter_source source;
	struct formatter formatter;
	struct arena arena;
	ARRAY(const struct layout *) layouts; /* NULL for one that is missing or damaged */
	struct map by_tag;
	bool warned;
};

struct interpreter *interpreter_new(const struct interpreter_source *source)
{
	struct interpreter *interpreter = xcalloc(1, sizeof(*interpreter));

	interpreter->source = *source;
	interpreter->formatter = (struct formatter){ source->find_symbol, source->context };
	return interpreter;
}

void interpreter_free(struct interpreter *interpreter)
{
	if (!interpreter)
		return;
	array_free(&interpreter->layouts);
	map_free(&interpreter->by_tag);
	arena_free(&interpreter->arena);
	buffer_free(&interpreter->formatter.text);
	free(interpreter);
}

void interpreter_add_layout(struct interpreter *interpreter, uint32_t tag, const void *bytes,
			    size_t size)
{
	array_push(&interpreter->layouts, layout_read(&interpreter->arena, bytes, size));
	map_set(&interpreter->by_tag, tag, interpreter->layouts.count);
}

static const struct layout *layout_of(struct interpreter *interpreter, const struct raw_values *raw)
{
	const uint32_t id = map_get(&interpreter->by_tag, raw->tag);
	struct buffer bytes = { 0 };

	if (id)
		return interpreter->layouts.items[id - 1];
	if (interpreter->source.find_layout)
		interpreter->source.find_layout(interpreter->source.context, raw, &bytes);
	interpreter_add_layout(interpreter, raw->tag, bytes.data, bytes.length);
	buffer_free(&bytes);
	return *array_last(&interpreter->layouts);
}

void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed)
{
	const struct layout *layout = layout_of(interpreter, raw);

	if (layout) {
		format_values(&interpreter->formatter, layout, raw->at_return, raw->data, raw->size,
			      packed);
		return;
	}
	if (!interpreter->warned)
		msg_warning("cannot show the values of %s: their layout is missing or damaged",
			    raw->func->name);
	interpreter->warned = true;
	values_add(packed, &(struct value){ "values", .type = VALUE_FAULT });
}
