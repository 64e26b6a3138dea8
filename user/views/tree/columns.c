// SPDX-License-Identifier: GPL-2.0
/* The columns to the left of the call tree. */
#include "views/tree/columns.h"

#include "base/color.h"
#include "base/text.h"
#include "base/units.h"

static const struct {
	const char *title;
	size_t width;
} layout[FIELDS] = {
	[FIELD_TIME] = { "TIME", 15 },	     [FIELD_DMESG] = { "DMESG", 14 },
	[FIELD_ELAPSED] = { "ELAPSED", 11 }, [FIELD_CPU] = { "CPU", 5 },
	[FIELD_COMM] = { "COMM", 15 },	     [FIELD_PID] = { "PID", 7 },
	[FIELD_TID] = { "TID ", 9 },	     [FIELD_DURATION] = { "DURATION", 11 },
	[FIELD_SELF] = { "SELF", 11 },	     [FIELD_OFFCPU] = { "OFF-CPU", 11 },
};

bool columns_have(const struct columns *columns, enum tree_field field)
{
	return memchr(columns->fields.list, field, columns->fields.count);
}

bool columns_timed(const struct columns *columns)
{
	return columns_have(columns, FIELD_DURATION) || columns_have(columns, FIELD_SELF) ||
	       columns_have(columns, FIELD_OFFCPU);
}

bool columns_identify(const struct columns *columns)
{
	return columns_have(columns, FIELD_TID) || columns_have(columns, FIELD_PID);
}

static void add_right(struct buffer *text, const char *word, size_t width)
{
	size_t length = strlen(word);

	buffer_fill(text, ' ', width - MIN(width, length));
	buffer_add(text, word, length);
}

static bool weighs_time(const struct run *run)
{
	return !run->unit || !strcmp(run->unit, "ns");
}

void columns_add_titles(const struct columns *columns, struct buffer *text)
{
	size_t start = text->length;

	if (!columns->fields.count)
		return;
	for (size_t i = 0; i < columns->fields.count; i++) {
		enum tree_field field = columns->fields.list[i];
		bool weight = field == FIELD_DURATION && !weighs_time(columns->run);

		add_right(text, weight ? "WEIGHT" : layout[field].title, layout[field].width);
		buffer_putc(text, ' ');
	}
	text->data[start] = '#';
	buffer_puts(text, "  FUNCTION");
	if (!weighs_time(columns->run) && columns_have(columns, FIELD_DURATION)) {
		buffer_puts(text, " (weights are ");
		text_add_safe(text, columns->run->unit);
		buffer_putc(text, ')');
	}
	buffer_putc(text, '\n');
}

static void add_duration(const struct columns *columns, struct buffer *text, uint64_t ns)
{
	bool seconds = ns >= NS_PER_S, painted = columns->color && ns >= NS_PER_MS;

	if (painted)
		buffer_puts(text, seconds ? COLOR_RED : COLOR_YELLOW);
	/* "s" is shorter than "ms": keep the points in line. */
	add_right(text, format_time(ns).text, layout[FIELD_DURATION].width - seconds);
	buffer_fill(text, ' ', seconds);
	if (painted)
		buffer_puts(text, COLOR_RESET);
}

static void add_bracketed(struct buffer *text, const char *word, size_t width)
{
	buffer_putc(text, '[');
	add_right(text, word, width - 2);
	buffer_putc(text, ']');
}

static void add_comm(struct buffer *text, const char *comm, size_t width)
{
	char *safe = text_safe(comm);

	buffer_fill(text, ' ', width - MIN(width, text_length(safe)));
	buffer_puts(text, safe);
	free(safe);
}

static bool add_identity(struct buffer *text, enum tree_field field, const struct task *task)
{
	if (field == FIELD_TID)
		add_bracketed(text, format_number(task->tid).text, layout[field].width);
	else if (field == FIELD_PID)
		add_right(text, format_number(task->pid).text, layout[field].width);
	else if (field == FIELD_COMM)
		add_comm(text, task->comm, layout[field].width);
	else
		return false;
	return true;
}

static bool add_moment(struct buffer *text, enum tree_field field, const struct run *run,
		       const struct line *line)
{
	size_t width = layout[field].width;

	if (field == FIELD_TIME && run->wall_offset)
		add_right(text, format_clock(line->time + run->wall_offset).text, width);
	else if (field == FIELD_DMESG)
		add_bracketed(text, format_seconds(line->time + run->log_offset).text, width);
	else if (field == FIELD_ELAPSED)
		add_right(text, format_seconds(line->time - MIN(line->time, run->start)).text,
			  width);
	else if (field == FIELD_CPU)
		add_right(text, format_number(line->cpu).text, width);
	else
		return false;
	return true;
}

static bool add_length(const struct columns *columns, struct buffer *text, enum tree_field field,
		       const struct line *line)
{
	enum line_kind kind = line->shape.kind;
	bool returned = (kind == LINE_LEAF || kind == LINE_CLOSE || kind == LINE_INTERRUPT) &&
			line->shape.outcome == CALL_RETURNED;

	if (field == FIELD_DURATION && kind == LINE_SAMPLE && line->shape.decimals)
		add_right(text, format_fixed(line->duration, line->shape.decimals).text,
			  layout[field].width);
	else if (field == FIELD_DURATION && kind == LINE_SAMPLE && !weighs_time(columns->run))
		add_right(text, format_count(line->duration).text, layout[field].width);
	else if (field == FIELD_DURATION &&
		 (returned || kind == LINE_OFFCPU || kind == LINE_SAMPLE))
		add_duration(columns, text, line->duration);
	else if (field == FIELD_SELF && returned)
		add_duration(columns, text, line->self);
	else if (field == FIELD_OFFCPU && line->offcpu && (returned || kind == LINE_OFFCPU))
		add_duration(columns, text, line->offcpu);
	else
		return false;
	return true;
}

void columns_add(const struct columns *columns, struct buffer *text, const struct line *line,
		 bool figures)
{
	uint32_t task = line->shape.position.task;

	for (size_t i = 0; i < columns->fields.count; i++) {
		enum tree_field field = columns->fields.list[i];
		bool filled = task &&
			      add_identity(text, field, catalog_task(columns->catalog, task));

		if (!filled && figures)
			filled = add_length(columns, text, field, line) ||
				 add_moment(text, field, columns->run, line);
		buffer_fill(text, ' ', filled ? 1 : layout[field].width + 1);
	}
	if (columns->fields.count)
		buffer_puts(text, "| ");
}
