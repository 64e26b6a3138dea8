// SPDX-License-Identifier: GPL-2.0
/*
 * Values in a live capture. Nothing is remembered of what was sent: when a function's first values
 * arrive, its program is compiled again, and the tag shows that it is the same. So a reader of
 * standing hooks is in the same position as whoever made them.
 */
#include "capture/values.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "values/plan.h"
#include "values/recipe.h"
#include "values/show.h"

/* Another module may come to lie where one was. */
#define MODULE_SYMBOL_LIFE NS_PER_S
#define MAX_SYMBOLS 65536

/* How to read the values of one function that come with one tag. */
struct reading {
	const struct func *func;
	uint32_t tag;
	bool understood;
	struct layout layout;
};

struct symbol {
	char *text; /* NULL if none covers the address */
	uint64_t expires; /* or 0 */
};

struct interpreter {
	struct control *control;
	char *const *cmd;
	struct compiler compiler;
	struct shower shower;
	ARRAY(struct order) orders;
	string_array type_files; /* of standing hooks, not opened yet */
	bool warned;

	ARRAY(struct reading) readings;
	struct map by_function;
	ARRAY(struct symbol) symbols;
	struct map by_address;
};

static int take_symbol(const struct reply *reply, void *context)
{
	const char *name = reply_string(reply, KTRAIL_A_NAME);
	const char *module = reply_string(reply, KTRAIL_A_MODULE);
	uint32_t offset = reply_u32(reply, KTRAIL_A_INDEX);
	struct symbol *symbol = context;
	struct buffer text = { 0 };

	if (!*name)
		return 0;
	buffer_printf(&text, "%s%s%s", module, *module ? ":" : "", name);
	if (offset)
		buffer_printf(&text, "+%#x", offset);
	symbol->text = buffer_string(&text);
	if (!*module)
		symbol->expires = 0;
	return 0;
}

static void forget_symbols(struct interpreter *interpreter)
{
	for (size_t i = 0; i < interpreter->symbols.count; i++)
		free(interpreter->symbols.items[i].text);
	array_free(&interpreter->symbols);
	map_free(&interpreter->by_address);
}

static bool locate(void *context, uint64_t address, struct buffer *text)
{
	struct interpreter *interpreter = context;
	uint32_t id = map_get(&interpreter->by_address, address);
	struct symbol *symbol;

	if (!id) {
		if (interpreter->symbols.count == MAX_SYMBOLS)
			forget_symbols(interpreter);
		array_push(&interpreter->symbols, (struct symbol){ .expires = 1 });
		id = interpreter->symbols.count;
		map_set(&interpreter->by_address, address, id);
	}
	symbol = &interpreter->symbols.items[id - 1];
	if (symbol->expires && symbol->expires <= monotonic_ns()) {
		struct nl_msg *request = control_request(interpreter->control, KTRAIL_CMD_LOCATE);

		free(symbol->text);
		*symbol = (struct symbol){ .expires = monotonic_ns() + MODULE_SYMBOL_LIFE };
		request_add_u64(request, KTRAIL_A_ADDRESS, address);
		control_try(interpreter->control, request, take_symbol, symbol);
	}
	buffer_puts(text, symbol->text ?: "");
	return symbol->text;
}

struct interpreter *interpreter_new(struct control *control, char *const *cmd)
{
	struct interpreter *interpreter = xcalloc(1, sizeof(*interpreter));

	interpreter->control = control;
	interpreter->cmd = cmd;
	interpreter->shower = (struct shower){ locate, interpreter };
	return interpreter;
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
	forget_symbols(interpreter);
	buffer_free(&interpreter->shower.text);
	compiler_release(&interpreter->compiler);
	free(interpreter);
}

/* The recipe as it is known from now on, or NULL after reporting its error. */
static struct order *add_order(struct interpreter *interpreter, const struct recipe *recipe)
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

int interpreter_send(struct interpreter *interpreter, const struct recipe *recipe,
		     const string_array *targets, const match_array *matches)
{
	struct compiler *compiler = &interpreter->compiler;
	struct roster roster = { targets, matches };
	struct plan plan = { 0 };
	struct order *order;
	int status;

	if (!recipe_given(recipe))
		return 0;
	order = add_order(interpreter, recipe);
	if (!order || library_add_files(&compiler->library, &recipe->type_files))
		return -1;
	library_add_command(&compiler->library, interpreter->cmd);
	status = roster_gather(&roster, interpreter->control, &compiler->library, order);
	if (!status)
		status = plan_make(&plan, compiler, order, &roster);
	if (!status)
		status = plan_send(&plan, interpreter->control);
	plan_release(&plan);
	roster_release(&roster);
	return status;
}

void interpreter_learn(struct interpreter *interpreter, const struct reply *hook)
{
	const struct nlattr *packed = hook->by_type[KTRAIL_A_VALUE_SPEC];
	size_t known = interpreter->orders.count;
	struct recipe recipe = { 0 };

	if (packed && recipe_unpack(&recipe, nla_data(packed), nla_len(packed)))
		add_order(interpreter, &recipe);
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
