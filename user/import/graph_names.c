// SPDX-License-Identifier: GPL-2.0
/* Turns the function names and values in function_graph's lines into catalog ids and values. */
#include "import/graph_names.h"

#include <fnmatch.h>

#include "values/errors.h"

/*
 * The tracer marks an interrupt only if it enters through a function that can be traced, which on
 * x86 none has since 5.8. These are the first that it sees of one.
 */
static const struct {
	const char *pattern;
	enum role role;
} roles[] = {
	{ "__sysvec_*", ROLE_HARDIRQ },
	{ "__common_interrupt", ROLE_HARDIRQ },
	{ "irq_enter", ROLE_HARDIRQ },
	{ "irq_enter_rcu", ROLE_HARDIRQ },
	{ "irq_exit", ROLE_HARDIRQ },
	{ "irq_exit_rcu", ROLE_HARDIRQ },
	{ "do_IRQ", ROLE_HARDIRQ },
	{ "smp_*_interrupt", ROLE_HARDIRQ },
	{ "do_interrupt_handler", ROLE_HARDIRQ },
	{ "gic_handle_irq", ROLE_HARDIRQ },
	{ "__do_softirq", ROLE_SOFTIRQ },
	{ "handle_softirqs", ROLE_SOFTIRQ },
	{ "schedule", ROLE_SLEEP },
	{ "schedule_idle", ROLE_SLEEP },
	{ "schedule_rtlock", ROLE_SLEEP },
	{ "preempt_schedule*", ROLE_PREEMPT },
	{ "finish_task_switch*", ROLE_RESUME },
	{ "do_task_dead", ROLE_DEATH },
	{ "do_exit", ROLE_DEATH },
};

static enum role role_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!fnmatch(roles[i].pattern, name, 0))
			return roles[i].role;
	return ROLE_NONE;
}

struct graph_func graph_func(struct reading *reading, struct parse_cache *cache, struct span name)
{
	const struct cache_entry *entry = parse_cache_find(cache, name);
	struct func func = { .module = "", .space = SPACE_KERNEL };
	struct graph_func found;
	struct buffer module = { 0 };
	struct span rest = name;

	if (entry) {
		memcpy(&found, entry->data, sizeof(found));
		return found;
	}
	func.name = span_string(take_word(&rest), &reading->text);
	if (take_prefix(&rest, "[") && take_suffix(&rest, "]"))
		func.module = span_string(rest, &module);
	found = (struct graph_func){ catalog_add_func(reading->recording->catalog, &func),
				     role_of(func.name) };
	buffer_free(&module);
	parse_cache_tidy(cache);
	parse_cache_add(cache, name, &found, sizeof(found));
	return found;
}

/* As for the kernel, it may be an int's 32 bits. */
static void name_error(struct value *value, struct buffer *text)
{
	uint64_t number = value->number >> 32 ? value->number : (uint64_t)(int32_t)value->number;
	const char *name = is_error(number) ? error_name(-number) : NULL;

	if (!name)
		return;
	text->length = 0;
	buffer_printf(text, "-%s", name);
	*value = (struct value){ value->name, buffer_string(text), number, VALUE_WORD,
				 value->flags | VALUE_ERROR };
}

static void pack(struct buffer *packed, struct span name, struct span text, uint8_t flags)
{
	struct buffer name_copy = { 0 }, text_copy = { 0 };
	struct value value = { span_string(name, &name_copy), "", .flags = flags };
	struct span digits = text;
	bool negative = take_prefix(&digits, "-");

	if (span_number(digits, &value.number)) {
		value.type = negative ? VALUE_SIGNED : VALUE_UNSIGNED;
		value.number = negative ? -value.number : value.number;
	} else {
		value.type = VALUE_WORD;
		value.text = span_string(text, &text_copy);
		if (take_prefix(&digits, "0x"))
			span_hex(digits, &value.number);
	}
	if (flags & VALUE_RESULT)
		name_error(&value, &text_copy);
	values_add(packed, &value);
	buffer_free(&name_copy);
	buffer_free(&text_copy);
}

void graph_pack_arguments(struct buffer *packed, struct span arguments)
{
	while (!span_empty(arguments)) {
		struct span text = span_trim(take_until(&arguments, ','));
		struct span name = span_first(text, '=') ? take_until(&text, '=') : span_of("arg");

		pack(packed, name, text, 0);
	}
}

void graph_pack_result(struct buffer *packed, struct span result)
{
	if (!span_empty(result))
		pack(packed, span_of("retval"), result, VALUE_RESULT);
}
