// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the raw values in records into named ones.
 *
 * Nothing is remembered of what was sent: when a function's first values
 * arrive, its program is compiled again, and the tag shows that it is the same. So a reader of
 * standing hooks is in the same position as whoever made them.
 */
#include "decode/interpreter.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/message.h"
#include "values/compile.h"
#include "values/formatter.h"

/* How to read the values of one function that come with one tag. */
struct tag_layout {
	const struct func *func;
	uint32_t tag;
	bool understood;
	struct value_layout layout;
};

struct interpreter {
	struct compiler compiler;
	struct formatter formatter;
	ARRAY(struct parsed_spec) specs;
	string_array type_files; /* of standing hooks, not opened yet */
	bool warned;

	ARRAY(struct tag_layout) layouts;
	struct map by_function;
};

struct interpreter *interpreter_new(symbol_finder *find_symbol, void *context)
{
	struct interpreter *interpreter = xcalloc(1, sizeof(*interpreter));

	interpreter->formatter = (struct formatter){ find_symbol, context };
	return interpreter;
}

struct compiler *interpreter_compiler(struct interpreter *interpreter)
{
	return &interpreter->compiler;
}

void interpreter_free(struct interpreter *interpreter)
{
	if (!interpreter)
		return;
	for (size_t i = 0; i < interpreter->layouts.count; i++)
		value_layout_release(&interpreter->layouts.items[i].layout);
	array_free(&interpreter->layouts);
	map_free(&interpreter->by_function);
	for (size_t i = 0; i < interpreter->specs.count; i++)
		parsed_spec_release(&interpreter->specs.items[i]);
	array_free(&interpreter->specs);
	string_array_free(&interpreter->type_files);
	buffer_free(&interpreter->formatter.text);
	compiler_release(&interpreter->compiler);
	free(interpreter);
}

struct parsed_spec *interpreter_add(struct interpreter *interpreter,
				    const struct value_spec *value_spec)
{
	struct parsed_spec spec;

	if (parsed_spec_parse(&spec, value_spec)) {
		parsed_spec_release(&spec);
		return NULL;
	}
	for (size_t i = 0; i < interpreter->specs.count; i++) {
		if (interpreter->specs.items[i].hash == spec.hash) {
			parsed_spec_release(&spec);
			return &interpreter->specs.items[i];
		}
	}
	array_push(&interpreter->specs, spec);
	return array_last(&interpreter->specs);
}

void interpreter_learn(struct interpreter *interpreter, const void *packed, size_t size)
{
	size_t known = interpreter->specs.count;
	struct value_spec value_spec = { 0 };

	if (value_spec_unpack(&value_spec, packed, size))
		interpreter_add(interpreter, &value_spec);
	for (size_t i = 0; i < value_spec.type_files.count && interpreter->specs.count > known; i++)
		array_push(&interpreter->type_files, xstrdup(value_spec.type_files.items[i]));
	value_spec_release(&value_spec);
}

static void find_layout(struct interpreter *interpreter, struct tag_layout *tagged)
{
	const struct func *func = tagged->func;
	struct subject subject = { func->module, func->name, 0, tagged->tag & VARIANT_MASK };
	struct compiler *compiler = &interpreter->compiler;

	for (size_t i = 0; i < interpreter->type_files.count; i++)
		library_add_file(&compiler->library, interpreter->type_files.items[i]);
	string_array_free(&interpreter->type_files);
	for (size_t i = 0; i < interpreter->specs.count; i++) {
		if (compile(compiler, &interpreter->specs.items[i], &subject) == tagged->tag) {
			tagged->understood = true;
			tagged->layout = compiler->layout;
			compiler->layout = (struct value_layout){ 0 };
			return;
		}
	}
	if (!interpreter->warned)
		msg_warning("cannot show the values of %s: their hook was removed or added "
			    "meanwhile, or its types have changed",
			    func->name);
	interpreter->warned = true;
}

static struct tag_layout *layout_for(struct interpreter *interpreter, const struct raw_values *raw)
{
	uint64_t key = (uintptr_t)raw->func ^ (uint64_t)raw->tag << 32;
	struct tag_layout *tagged;

	for (uint32_t id; (id = map_get(&interpreter->by_function, key)); key++) {
		tagged = &interpreter->layouts.items[id - 1];
		if (tagged->func == raw->func && tagged->tag == raw->tag)
			return tagged;
	}
	array_push(&interpreter->layouts, (struct tag_layout){ raw->func, raw->tag });
	map_set(&interpreter->by_function, key, interpreter->layouts.count);
	tagged = array_last(&interpreter->layouts);
	find_layout(interpreter, tagged);
	return tagged;
}

void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed)
{
	struct tag_layout *tagged = layout_for(interpreter, raw);

	if (tagged->understood)
		format_values(&interpreter->formatter, &tagged->layout, raw->at_return, raw->data,
			      raw->size, packed);
	else
		values_add(packed, &(struct value){ "values", .type = VALUE_FAULT });
}
