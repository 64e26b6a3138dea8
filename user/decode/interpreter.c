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
	bool explained_stale;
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

static const struct layout *remember(struct interpreter *interpreter, uint64_t key,
				     const struct layout *layout)
{
	array_push(&interpreter->layouts, layout);
	map_set(&interpreter->by_tag, key, interpreter->layouts.count);
	return layout;
}

void interpreter_add_layout(struct interpreter *interpreter, uint32_t tag, const void *bytes,
			    size_t size)
{
	remember(interpreter, tag, layout_read(&interpreter->arena, bytes, size));
}

/* Tag 0 is a bare result, whose type the source may know by its function. */
static const struct layout *layout_of(struct interpreter *interpreter, const struct raw_values *raw)
{
	static struct layout_field result = { { "retval", .bits = 64, .format = FORMAT_GUESS,
						.traits = SHAPE_MAY_FAIL },
					      VALUE_RESULT | VALUE_GUESSED,
					      .words = 1 };
	static const struct layout guess = { { NULL, &result } };
	const uint64_t key = raw->tag ?: (uintptr_t)raw->func | 1ULL << 63;
	const uint32_t id = map_get(&interpreter->by_tag, key);
	const struct layout *layout;
	struct buffer bytes = { 0 };

	if (id)
		return interpreter->layouts.items[id - 1];
	if (interpreter->source.find_layout)
		interpreter->source.find_layout(interpreter->source.context, raw, &bytes);
	layout = layout_read(&interpreter->arena, bytes.data, bytes.length);
	buffer_free(&bytes);
	return remember(interpreter, key, layout || raw->tag ? layout : &guess);
}

static void explain_stale(struct interpreter *interpreter, const struct raw_values *raw)
{
	if (interpreter->explained_stale || !values_are_stale(raw->data, raw->size))
		return;
	interpreter->explained_stale = true;
	msg_warning("values of %s are <stale>: the types were those of another build of a module",
		    raw->func->name);
	msg_hint("a standing hook gets the new types when it is removed and added again");
}

void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed)
{
	const struct layout *layout = layout_of(interpreter, raw);

	if (layout) {
		explain_stale(interpreter, raw);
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
