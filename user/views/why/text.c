// SPDX-License-Identifier: GPL-2.0
/* Prints where the wall time of calls went, as text or JSON. */
#include "base/alloc.h"
#include "base/color.h"
#include "base/map.h"
#include "base/text.h"
#include "views/amount.h"
#include "views/json.h"
#include "views/task_text.h"
#include "views/why/why.h"

#define LINES_PER_CALL 8
#define FRAMES_PER_LINE 3

/* The parts that read the same. */
struct answer {
	uint64_t ns;
	char *text;
};

typedef ARRAY(struct answer) answer_array;

const char *why_state_text(enum wait_state state)
{
	static const char *const texts[WAIT_STATES] = {
		[WAIT_RUNNING] = "running",
		[WAIT_RUNNABLE] = "waiting for a CPU",
		[WAIT_TIMER] = "waiting for a timer",
		[WAIT_DEVICE] = "waiting for a device",
		[WAIT_UNKNOWN] = "blocked, cause unknown",
	};

	return texts[state];
}

/* A task's stack is known only where it stopped running or woke another. */
static void add_frames(struct buffer *text, const struct catalog *catalog,
		       const struct wait_part *part)
{
	const struct stack *stack = catalog_stack(catalog, part->stack);
	const char *lead = part->state == WAIT_RUNNING ? ", up to " : ", in ";
	uint32_t first = stack_scheduler_frames(catalog, stack);

	for (uint32_t i = first; i < MIN(stack->count, first + FRAMES_PER_LINE); i++)
		buffer_printf(text, "%s%s", i == first ? lead : " < ",
			      catalog_label(catalog, stack->frames[i].func));
}

/* Where a task stood while it waited for a CPU is chance. */
static char *describe(const struct breakdown *breakdown, const struct breakdown_row *row,
		      const struct wait_part *part)
{
	bool own = breakdown_is_own(breakdown, row, part);
	struct buffer text = { 0 };

	if (!own) {
		buffer_puts(&text, "waiting for ");
		task_add_text(&text, breakdown->catalog, part->task, true);
		buffer_puts(&text, ", which was ");
	}
	buffer_puts(&text, why_state_text(part->state));
	if (part->behind) {
		buffer_puts(&text, ", behind ");
		task_add_text(&text, breakdown->catalog, part->behind, true);
	}
	if (part->stack && part->state != WAIT_RUNNABLE && !(own && part->state == WAIT_RUNNING))
		add_frames(&text, breakdown->catalog, part);
	return buffer_string(&text);
}

static int compare_answers(const void *left, const void *right)
{
	const struct answer *a = left, *b = right;

	return a->ns != b->ns ? (a->ns > b->ns ? -1 : 1) : strcmp(a->text, b->text);
}

static answer_array rank(const struct breakdown *breakdown, const struct breakdown_row *row)
{
	answer_array answers = { 0 };
	struct map by_hash = { 0 };

	for (size_t i = 0; i < row->parts.count; i++) {
		char *text = describe(breakdown, row, &row->parts.items[i]);
		uint64_t hash = hash_string(0, text);
		uint32_t id = map_get(&by_hash, hash) ?: answers.count + 1;
		struct answer *answer = array_slot(&answers, id - 1);

		map_set(&by_hash, hash, id);
		free(answer->text);
		answer->text = text;
		answer->ns += row->parts.items[i].ns;
	}
	map_free(&by_hash);
	array_sort(&answers, compare_answers);
	return answers;
}

static void add_line(struct buffer *text, uint64_t ns, uint64_t whole, const char *what)
{
	buffer_printf(text, "%9s %11s  %s\n", amount_share(ns, whole).text, format_time(ns).text,
		      what);
}

static void add_answers(struct buffer *text, const struct breakdown *breakdown,
			const struct breakdown_row *row)
{
	answer_array answers = rank(breakdown, row);
	size_t shown = answers.count > LINES_PER_CALL ? LINES_PER_CALL - 1 : answers.count;
	char *others = xasprintf("%zu smaller parts; --json lists them", answers.count - shown);
	uint64_t rest = row->duration;

	for (size_t i = 0; i < answers.count; i++) {
		if (i < shown) {
			add_line(text, answers.items[i].ns, row->duration, answers.items[i].text);
			rest -= answers.items[i].ns;
		}
		free(answers.items[i].text);
	}
	if (shown < answers.count)
		add_line(text, rest, row->duration, others);
	free(others);
	array_free(&answers);
}

static void add_heading(struct output *output, const struct breakdown *breakdown,
			const struct breakdown_row *row)
{
	struct buffer *text = &output->text;

	buffer_printf(text, "%s%s%s in ", output->color ? COLOR_BOLD : "",
		      catalog_label(breakdown->catalog, row->func),
		      output->color ? COLOR_RESET : "");
	task_add_text(text, breakdown->catalog, row->task, true);
	buffer_printf(text, " %s %s, from %s s into the run\n",
		      row->outcome == CALL_RETURNED ? "took" : "had not returned after",
		      format_time(row->duration).text,
		      format_seconds(row->start - MIN(row->start, breakdown->run->start)).text);
}

void why_print_text(const struct breakdown *breakdown, struct output *output)
{
	for (size_t i = 0; i < breakdown->rows.count && !output_drain(output); i++) {
		buffer_puts(&output->text, i ? "\n" : "");
		add_heading(output, breakdown, &breakdown->rows.items[i]);
		add_answers(&output->text, breakdown, &breakdown->rows.items[i]);
	}
	if (breakdown->calls > breakdown->rows.count)
		buffer_printf(&output->text, "\n# the slowest %s of %s calls; -n shows more\n",
			      format_count(breakdown->rows.count).text,
			      format_count(breakdown->calls).text);
}

void why_print_json(const struct breakdown *breakdown, struct output *output)
{
	const struct catalog *catalog = breakdown->catalog;
	struct buffer *text = &output->text;

	buffer_putc(text, '{');
	json_add_number(text, "version", JSON_VERSION);
	json_add_number(text, "calls", breakdown->calls);
	json_add_word(text, "complete", breakdown->run->incomplete ? "false" : "true");
	losses_add_json(breakdown->run, text);
	json_add_word(text, "rows", "[");
	for (size_t i = 0; i < breakdown->rows.count && !output_drain(output); i++) {
		const struct breakdown_row *row = &breakdown->rows.items[i];

		buffer_puts(text, i ? ",\n{" : "\n{");
		json_add_func(text, catalog_func(catalog, row->func));
		json_add_task(text, catalog, row->task);
		json_add_number(text, "start_ns", row->start);
		json_add_number(text, "duration_ns", row->duration);
		json_add_text(text, "outcome", outcome_name(row->outcome));
		json_add_wait_parts(text, catalog, &row->parts);
		buffer_putc(text, '}');
	}
	buffer_puts(text, "\n]}\n");
}
