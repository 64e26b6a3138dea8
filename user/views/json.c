// SPDX-License-Identifier: GPL-2.0
/* Appends members to a JSON object. */
#include "views/json.h"

#include "base/text.h"
#include "base/units.h"
#include "model/losses.h"
#include "views/value_text.h"

void json_add_word(struct buffer *text, const char *key, const char *word)
{
	buffer_puts(text, text->length && text->data[text->length - 1] == '{' ? "\"" : ",\"");
	buffer_puts(text, key);
	buffer_puts(text, "\":");
	buffer_puts(text, word);
}

void json_add_text(struct buffer *text, const char *key, const char *value)
{
	json_add_word(text, key, "");
	text_add_json(text, value);
}

void json_add_number(struct buffer *text, const char *key, uint64_t value)
{
	json_add_word(text, key, format_number(value).text);
}

void json_add_known(struct buffer *text, const char *key, bool known, uint64_t value)
{
	json_add_word(text, key, known ? format_number(value).text : "null");
}

void json_add_func(struct buffer *text, const struct func *func)
{
	json_add_text(text, "func", func->name);
	json_add_text(text, "module", *func->module ? func->module : NULL);
}

static void add_sources(struct buffer *text, const struct catalog *catalog,
			const struct stack *stack)
{
	json_add_word(text, "sources", "[");
	for (uint32_t i = 0; i < stack->count; i++) {
		const struct frame *frame = &stack->frames[i];

		if (i)
			buffer_putc(text, ',');
		text_add_json(text, frame->file ? catalog_string(catalog, frame->file) : NULL);
		if (frame->file && frame->line) {
			text->length--;
			buffer_printf(text, ":%u\"", frame->line);
		}
	}
	buffer_putc(text, ']');
}

void json_add_stack(struct buffer *text, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = id ? catalog_stack(catalog, id) : &(struct stack){ 0 };
	bool sourced = false;

	json_add_word(text, "stack", "[");
	for (uint32_t i = 0; i < stack->count; i++) {
		if (i)
			buffer_putc(text, ',');
		text_add_json(text, catalog_func(catalog, stack->frames[i].func)->name);
		sourced |= stack->frames[i].file;
	}
	buffer_putc(text, ']');
	if (sourced)
		add_sources(text, catalog, stack);
	if (stack->cut)
		json_add_word(text, "stack_cut", "true");
}

void json_add_task(struct buffer *text, const struct catalog *catalog, uint32_t id)
{
	const struct task *task = id ? catalog_task(catalog, id) : &(struct task){ 0 };

	json_add_text(text, "comm", task->comm);
	json_add_known(text, "tid", id, task->tid);
}

void json_add_wait_parts(struct buffer *text, const struct catalog *catalog,
			 const wait_part_array *parts)
{
	json_add_word(text, "parts", "[");
	for (size_t i = 0; i < parts->count; i++) {
		const struct wait_part *part = &parts->items[i];

		buffer_puts(text, i ? ",{" : "{");
		json_add_text(text, "state", wait_state_name(part->state));
		json_add_task(text, catalog, part->task);
		json_add_stack(text, catalog, part->stack);
		json_add_number(text, "ns", part->ns);
		if (part->behind) {
			json_add_word(text, "behind", "{");
			json_add_task(text, catalog, part->behind);
			buffer_putc(text, '}');
		}
		buffer_putc(text, '}');
	}
	buffer_putc(text, ']');
}

static void add_flagged(struct buffer *text, const char *key, struct values values, uint8_t flag)
{
	struct value value;
	bool any = false;

	while (values_next(&values, &value)) {
		if (!(value.flags & flag))
			continue;
		if (any)
			buffer_putc(text, ',');
		else
			json_add_word(text, key, "[");
		text_add_json(text, value.name);
		any = true;
	}
	if (any)
		buffer_putc(text, ']');
}

void json_add_values(struct buffer *text, struct values values)
{
	json_add_word(text, "values", "");
	values_add_json(text, values);
	add_flagged(text, "values_cut", values, VALUE_CUT);
	add_flagged(text, "values_guessed", values, VALUE_GUESSED);
}

void losses_add_json(const struct run *run, struct buffer *text)
{
	json_add_number(text, "lost", losses_total(run));
	json_add_word(text, "lost_by_cause", "{");
	for (int loss = 0; loss < LOSSES; loss++)
		json_add_number(text, loss_key(loss), run->lost[loss]);
	buffer_putc(text, '}');
}
