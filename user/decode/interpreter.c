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
#include "values/show.h"

/* How to read the values of one function that come with one tag. */
struct reading {
	const struct func *func;
	uint32_t tag;
	bool understood;
	struct layout layout;
};

struct interpreter {
	struct compiler compiler;
	struct shower shower;
	ARRAY(struct order) orders;
	string_array type_files; /* of standing hooks, not opened yet */
	bool warned;

	ARRAY(struct reading) readings;
	struct map by_function;
};

struct interpreter *interpreter_new(symbol_finder *find_symbol, void *context)
{
	struct interpreter *interpreter = xcalloc(1, sizeof(*interpreter));

	interpreter->shower = (struct shower){ find_symbol, context };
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
	for (size_t i = 0; i < interpreter->readings.count; i++)
		layout_release(&interpreter->readings.items[i].layout);
	array_free(&interpreter->readings);
	map_free(&interpreter->by_function);
	for (size_t i = 0; i < interpreter->orders.count; i++)
		order_release(&interpreter->orders.items[i]);
	array_free(&interpreter->orders);
	string_array_free(&interpreter->type_files);
	buffer_free(&interpreter->shower.text);
	compiler_release(&interpreter->compiler);
	free(interpreter);
}

struct order *interpreter_add(struct interpreter *interpreter, const struct recipe *recipe)
{
	struct order order;

	if (order_parse(&order, recipe)) {
		order_release(&order);
		return NULL;
	}
	for (size_t i = 0; i < interpreter->orders.count; i++) {
		if (interpreter->orders.items[i].hash == order.hash) {
			order_release(&order);
			return &interpreter->orders.items[i];
		}
	}
	array_push(&interpreter->orders, order);
	return array_last(&interpreter->orders);
}

void interpreter_learn(struct interpreter *interpreter, const void *packed, size_t size)
{
	size_t known = interpreter->orders.count;
	struct recipe recipe = { 0 };

	if (recipe_unpack(&recipe, packed, size))
		interpreter_add(interpreter, &recipe);
	for (size_t i = 0; i < recipe.type_files.count && interpreter->orders.count > known; i++)
		array_push(&interpreter->type_files, xstrdup(recipe.type_files.items[i]));
	recipe_release(&recipe);
}

static void work_out(struct interpreter *interpreter, struct reading *reading)
{
	const struct func *func = reading->func;
	struct subject subject = { func->module, func->name, 0, reading->tag & VARIANT_MASK };
	struct compiler *compiler = &interpreter->compiler;

	for (size_t i = 0; i < interpreter->type_files.count; i++)
		library_add_file(&compiler->library, interpreter->type_files.items[i]);
	string_array_free(&interpreter->type_files);
	for (size_t i = 0; i < interpreter->orders.count; i++) {
		if (compile(compiler, &interpreter->orders.items[i], &subject) == reading->tag) {
			reading->understood = true;
			reading->layout = compiler->layout;
			compiler->layout = (struct layout){ 0 };
			return;
		}
	}
	if (!interpreter->warned)
		msg_warning("cannot show the values of %s: their hook was removed or added "
			    "meanwhile, or its types have changed",
			    func->name);
	interpreter->warned = true;
}

static struct reading *reading_for(struct interpreter *interpreter, const struct raw_values *raw)
{
	uint64_t key = (uintptr_t)raw->func ^ (uint64_t)raw->tag << 32;
	struct reading *reading;

	for (uint32_t id; (id = map_get(&interpreter->by_function, key)); key++) {
		reading = &interpreter->readings.items[id - 1];
		if (reading->func == raw->func && reading->tag == raw->tag)
			return reading;
	}
	array_push(&interpreter->readings, (struct reading){ raw->func, raw->tag });
	map_set(&interpreter->by_function, key, interpreter->readings.count);
	reading = array_last(&interpreter->readings);
	work_out(interpreter, reading);
	return reading;
}

void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed)
{
	struct reading *reading = reading_for(interpreter, raw);

	if (reading->understood)
		show_values(&interpreter->shower, &reading->layout, raw->at_return, raw->data,
			    raw->size, packed);
	else
		values_add(packed, &(struct value){ "values", .type = VALUE_FAULT });
}
