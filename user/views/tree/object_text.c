// SPDX-License-Identifier: GPL-2.0
/* Prints the calls on a tracked object's path, with its heading and what changes along it. */
#include "views/tree/object_text.h"

#include "base/alloc.h"
#include "base/color.h"
#include "base/text.h"
#include "base/units.h"
#include "views/tree/text.h"
#include "views/value_text.h"

#define AGE_WIDTH 12
#define DEEPEST_INDENT 64U
#define DROP_FUNC TRACEPOINT_PREFIX "kfree_skb"

static const char *const whereabouts[WHEREABOUTS] = { "packet", "dev", "netns" };

static void paint(struct object_printer *printer, struct buffer *text, const char *color)
{
	if (printer->columns.color)
		buffer_puts(text, color);
}

static void end_painted_line(struct object_printer *printer, struct buffer *text)
{
	paint(printer, text, COLOR_RESET);
	buffer_putc(text, '\n');
}

static bool is_packet(const struct object_printer *printer)
{
	return !strcmp(printer->columns.run->tracked, "sk_buff");
}

static void add_age(struct object_printer *printer, struct buffer *text, const char *age)
{
	if (columns_timed(&printer->columns))
		buffer_printf(text, "%*s ", AGE_WIDTH, age);
}

static void start_extra_line(struct object_printer *printer, struct buffer *text, const char *color)
{
	add_age(printer, text, "");
	columns_add(&printer->columns, text, &(struct line){ 0 }, false);
	paint(printer, text, color);
}

static void start_block(struct object_printer *printer)
{
	struct buffer *text = &printer->output->text;
	size_t start = text->length, titles;

	object_print_drops(printer);
	if (printer->started) {
		buffer_putc(text, '\n');
	} else if (printer->columns.fields.count) {
		add_age(printer, text, "AGE");
		titles = text->length;
		columns_add_titles(&printer->columns, text);
		text->data[titles] = ' ';
		text->data[start] = '#';
	}
	printer->started = true;
}

static void put_heading(struct object_printer *printer, struct object *object,
			const struct call *call)
{
	const char *type = printer->columns.run->tracked;
	struct buffer *text = &printer->output->text;
	struct value address;

	start_block(printer);
	start_extra_line(printer, text, COLOR_CYAN);
	buffer_puts(text, object->id ? "/* " : "/* calls with no ");
	text_add_safe(text, is_packet(printer) ? "packet" : type);
	if (object->id)
		buffer_printf(text, " %s", format_number(object->id).text);
	if (columns_identify(&printer->columns) &&
	    values_find(call->entry_values, type, &address)) {
		buffer_puts(text, " at ");
		value_add_text(text, &address);
	}
	buffer_puts(text, object->shown ? ", continued */" : " */");
	end_painted_line(printer, text);
	object->shown = true;
	printer->current = object;
}

/* Notes the value as `shown`, and tells whether that changes it. */
static bool is_news(char **shown, const struct value *value, bool named)
{
	struct buffer now = { 0 };
	bool changed;

	(named ? value_add_named : value_add_text)(&now, value);
	changed = strcmp(*shown ?: "", buffer_string(&now));
	free(*shown);
	*shown = now.data;
	return changed;
}

static void put_news(struct object_printer *printer, struct object *object, struct values values)
{
	struct buffer *text = &printer->output->text;
	struct value value;
	bool any = false;

	for (size_t i = 0; i < WHEREABOUTS; i++) {
		if (!values_find(values, whereabouts[i], &value) || value.type == VALUE_FAULT ||
		    !is_news(&object->whereabouts[i], &value, i))
			continue;
		if (!any)
			start_extra_line(printer, text, COLOR_YELLOW);
		buffer_printf(text, "%s%s", any ? ", " : "/* ", object->whereabouts[i]);
		any = true;
	}
	if (!any)
		return;
	buffer_puts(text, " */");
	end_painted_line(printer, text);
}

static bool is_shown_elsewhere(const struct object_printer *printer, const char *name)
{
	for (size_t i = 0; i < WHEREABOUTS && is_packet(printer); i++)
		if (!strcmp(name, whereabouts[i]))
			return true;
	return !strcmp(name, "object") || !strcmp(name, "freed") ||
	       !strcmp(name, printer->columns.run->tracked);
}

static struct values other_values(struct object_printer *printer, struct values values)
{
	struct value value;

	printer->packed.length = 0;
	while (values_next(&values, &value))
		if (!is_shown_elsewhere(printer, value.name))
			values_add(&printer->packed, &value);
	return values_in(&printer->packed);
}

static void note_drop(struct object_printer *printer, struct values values)
{
	struct buffer *text = &printer->drops;
	struct value value;

	start_extra_line(printer, text, COLOR_RED);
	buffer_puts(text, "dropped");
	if (values_find(values, "location", &value) && value.type != VALUE_FAULT) {
		buffer_puts(text, " in ");
		value_add_text(text, &value);
	}
	if (values_find(values, "reason", &value) && value.type != VALUE_FAULT) {
		buffer_puts(text, ": ");
		value_add_text(text, &value);
	}
	end_painted_line(printer, text);
}

static void put_columns(struct object_printer *printer, const struct object *object,
			const struct call *call)
{
	struct line line = {
		.shape = { { call->task }, .kind = LINE_LEAF, .outcome = call->outcome },
		.cpu = call->cpu,
		.time = call->start,
		.duration = call->duration,
		.self = call->self,
		.offcpu = call_offcpu(call)
	};

	add_age(printer, &printer->output->text,
		format_time(call->start - MIN(call->start, object->first)).text);
	columns_add(&printer->columns, &printer->output->text, &line, true);
}

void object_print_call(struct object_printer *printer, struct object *object,
		       const struct call *call, unsigned int level)
{
	const struct catalog *catalog = printer->columns.catalog;
	const char *ending = tree_text_ending(call->outcome);
	struct buffer *text = &printer->output->text;
	struct call shown = *call;
	struct value freed;

	if (object != printer->current)
		put_heading(printer, object, call);
	if (is_packet(printer))
		put_news(printer, object, call->entry_values);
	shown.entry_values = other_values(printer, call->entry_values);
	put_columns(printer, object, call);
	buffer_fill(text, ' ', 2 * MIN(level, DEEPEST_INDENT));
	paint(printer, text, COLOR_BOLD);
	buffer_puts(text, catalog_label(catalog, call->func));
	paint(printer, text, COLOR_RESET);
	call_add_values_text(text, &shown);
	paint(printer, text, COLOR_DIM);
	if (!level && call->context != CONTEXT_TASK)
		buffer_printf(text, " /* %s */", context_name(call->context));
	if (values_find(call->entry_values, "freed", &freed))
		buffer_puts(text, " /* freed */");
	if (ending && call->outcome != CALL_ENTRY_ONLY)
		buffer_printf(text, " /* %s */", ending);
	end_painted_line(printer, text);
	if (!strcmp(catalog_func(catalog, call->func)->name, DROP_FUNC))
		note_drop(printer, call->entry_values);
	output_drain(printer->output);
}

void object_print_drops(struct object_printer *printer)
{
	buffer_add(&printer->output->text, printer->drops.data, printer->drops.length);
	printer->drops.length = 0;
}

void object_print_note(struct object_printer *printer, const char *note)
{
	start_block(printer);
	start_extra_line(printer, &printer->output->text, COLOR_RED);
	buffer_printf(&printer->output->text, "/* %s */", note);
	end_painted_line(printer, &printer->output->text);
	printer->current = NULL;
}

void object_release(struct object *object)
{
	for (size_t i = 0; i < WHEREABOUTS; i++)
		free(object->whereabouts[i]);
}

void object_printer_free(struct object_printer *printer)
{
	buffer_free(&printer->drops);
	buffer_free(&printer->packed);
}
