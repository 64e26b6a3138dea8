// SPDX-License-Identifier: GPL-2.0
/* Prints where the paths of two call trees part. */
#include "base/color.h"
#include "base/text.h"
#include "base/units.h"
#include "views/diff/paths.h"
#include "views/value_text.h"

#define TIME_WIDTH 10
#define CONTEXT 2 /* lines that are kept at each end of a run that is alike */

static bool has_side(const struct overlay *line, int side)
{
	return line->path_nodes[side] || line->callers[side];
}

static char sign_of(const struct overlay *line)
{
	const struct path_node *const *path_nodes = line->path_nodes;

	if (!has_side(line, 0) || !has_side(line, 1))
		return has_side(line, 0) ? '-' : '+';
	if (path_nodes[0] && (path_nodes[0]->ending != path_nodes[1]->ending ||
			      path_nodes[0]->repeats != path_nodes[1]->repeats))
		return '~';
	return ' ';
}

static void add_name(struct buffer *text, const struct overlay *line)
{
	int side = has_side(line, 1);

	text_add_safe(text, (line->callers[side] ?: line->path_nodes[side]->call_node->func)->name);
}

/* Addresses differ in any two runs, and say nothing about the path. */
static bool is_address(const struct value *value)
{
	return value->type == VALUE_WORD && !strncmp(value->text, "0x", 2) && value->number >> 32;
}

/* Those of the first side that there is, each with "-> AFTER" if the other side's differs. */
static void add_arguments(struct buffer *text, const struct overlay *line)
{
	const struct path_node *first = line->path_nodes[0] ?: line->path_nodes[1],
			       *last = line->path_nodes[1] ?: first;
	struct value value, other;
	const char *before = "";

	for (struct values rest = first->call_node->entry_values; values_next(&rest, &value);) {
		if (is_address(&value))
			continue;
		buffer_puts(text, before);
		before = ", ";
		value_add_named(text, &value);
		if (values_find(last->call_node->entry_values, value.name, &other) &&
		    (value.type == VALUE_STRING ? strcmp(value.text, other.text) :
						  value.number != other.number)) {
			buffer_puts(text, " -> ");
			value_add_text(text, &other);
		}
	}
}

static void add_result(struct buffer *text, const struct path_node *path_node)
{
	struct value value;

	if (path_node->call_node->outcome == CALL_EXITED)
		buffer_puts(text, "(never returned)");
	else if (outcome_is_crash(path_node->call_node->outcome))
		buffer_printf(text, "(%s)", outcome_name(path_node->call_node->outcome));
	else if (!call_result(&(struct call){ .return_values =
						      path_node->call_node->return_values },
			      &value))
		return;
	else if (is_address(&value))
		buffer_puts(text, "0x...");
	else
		value_add_text(text, &value);
}

static void add_repeats(struct buffer *text, const struct path_node *path_node)
{
	buffer_printf(text, "x%u", path_node->repeats);
}

/* Appends what both sides have, or "BEFORE -> AFTER". */
static void add_sides(struct buffer *text, const char *lead, const struct overlay *line,
		      void (*add)(struct buffer *, const struct path_node *))
{
	struct buffer sides[2] = { 0 };
	bool differ;

	for (int side = 0; side < 2; side++)
		if (line->path_nodes[side])
			add(&sides[side], line->path_nodes[side]);
	differ = strcmp(buffer_string(&sides[0]), buffer_string(&sides[1]));
	if (sides[0].length && sides[1].length && differ)
		buffer_printf(text, "%s%s -> %s", lead, sides[0].data, sides[1].data);
	else if (sides[0].length || sides[1].length)
		buffer_printf(text, "%s%s", lead, sides[!sides[0].length].data);
	buffer_free(&sides[0]);
	buffer_free(&sides[1]);
}

static void start_line(struct output *output, const struct overlay *line, char sign)
{
	for (int side = 0; side < 2; side++) {
		const struct path_node *path_node = line->path_nodes[side];

		buffer_printf(&output->text, " %*s ", TIME_WIDTH,
			      path_node && path_node->duration ?
				      format_time(path_node->duration).text :
				      "");
	}
	if (output->color && sign != ' ')
		buffer_puts(&output->text, sign == '-' ? COLOR_RED :
					   sign == '+' ? COLOR_GREEN :
							 COLOR_YELLOW);
	buffer_putc(&output->text, sign);
	buffer_fill(&output->text, ' ', 1 + 2 * line->depth);
}

static void print_line(struct output *output, const struct overlay *line)
{
	const struct path_node *path_node = line->path_nodes[0] ?: line->path_nodes[1];
	struct buffer *text = &output->text;
	char sign = sign_of(line);

	start_line(output, line, sign);
	buffer_puts(text, path_node ? "" : ": ");
	add_name(text, line);
	if (path_node) {
		buffer_putc(text, '(');
		add_arguments(text, line);
		buffer_putc(text, ')');
		add_sides(text, " = ", line, add_result);
		if (path_node->repeats > 1 ||
		    (line->path_nodes[1] && line->path_nodes[1]->repeats > 1))
			add_sides(text, " ", line, add_repeats);
		if (!line->opened && path_node->size > 1)
			buffer_printf(text, " { %s call%s }",
				      format_count(path_node->size - 1).text,
				      plural(path_node->size - 1));
	}
	buffer_puts(text, output->color && sign != ' ' ? COLOR_RESET "\n" : "\n");
}

static bool is_quiet(const struct overlay *line)
{
	return line->path_nodes[0] && !line->opened && sign_of(line) == ' ';
}

/* Prints a line, or the run of quiet ones that it begins. Returns how many lines that was. */
static size_t print_run(struct output *output, const struct overlay *lines, size_t left)
{
	size_t count = 1;
	uint64_t skipped = 0;

	while (count < left && is_quiet(lines) && is_quiet(&lines[count]) &&
	       lines[count].depth == lines->depth)
		count++;
	for (size_t i = 0; i < count; i++) {
		if (count <= 2 * CONTEXT + 1 || i < CONTEXT || i >= count - CONTEXT) {
			print_line(output, &lines[i]);
			continue;
		}
		skipped += lines[i].path_nodes[0]->repeats;
		if (i + 1 < count - CONTEXT)
			continue;
		start_line(output, &(struct overlay){ .depth = lines->depth }, ' ');
		buffer_printf(&output->text, "/* %s more alike */\n", format_count(skipped).text);
	}
	return count;
}

/* A call's result comes after all that it calls, so the first parting may lie beneath it. */
static size_t first_parting(const overlay_array *lines)
{
	size_t found = lines->count;

	for (size_t i = 0; i < lines->count; i++) {
		char sign = sign_of(&lines->items[i]);

		if (found < lines->count && lines->items[i].depth <= lines->items[found].depth)
			break;
		if (sign != ' ')
			found = i;
		if (sign == '-' || sign == '+')
			break;
	}
	return found;
}

static void add_verdict(struct buffer *text, const overlay_array *lines)
{
	size_t first = first_parting(lines), outer = first;
	const struct overlay *line;

	if (first == lines->count) {
		buffer_puts(text, "# The paths are the same.\n");
		return;
	}
	line = &lines->items[first];
	while (outer && lines->items[outer].depth >= line->depth)
		outer--;
	buffer_puts(text, "# The paths first part");
	if (line->depth) {
		buffer_puts(text, " in ");
		add_name(text, &lines->items[outer]);
	}
	if (sign_of(line) != '~')
		buffer_printf(text, ": only %s %s ", has_side(line, 0) ? "BEFORE" : "AFTER",
			      line->path_nodes[0] || line->path_nodes[1] ? "calls" :
									   "comes through");
	else
		buffer_puts(text, ": ");
	add_name(text, line);
	if (sign_of(line) == '~')
		buffer_puts(text, line->path_nodes[0]->ending != line->path_nodes[1]->ending ?
					  " ends differently" :
					  " is called another number of times");
	buffer_puts(text, ".\n# - only BEFORE · + only AFTER · ~ another result or count\n");
}

void paths_print(const struct path_tree path_trees[2], bool full, struct output *output)
{
	struct buffer *text = &output->text;
	overlay_array lines = { 0 };

	paths_compare(path_trees, full, &lines);
	for (int side = 0; side < 2; side++) {
		buffer_puts(text, side ? " · After: " : "# Before: ");
		text_add_safe(text, path_trees[side].file);
		if (path_trees[side].forest->run.kernel) {
			buffer_puts(text, " on ");
			text_add_safe(text, path_trees[side].forest->run.kernel);
		}
	}
	buffer_putc(text, '\n');
	add_verdict(text, &lines);
	buffer_printf(text, "#\n#%*s  %*s   FUNCTION\n", TIME_WIDTH, "BEFORE", TIME_WIDTH, "AFTER");
	for (size_t i = 0; i < lines.count && !output_drain(output);)
		i += print_run(output, &lines.items[i], lines.count - i);
	array_free(&lines);
}
