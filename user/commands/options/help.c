// SPDX-License-Identifier: GPL-2.0
/* Prints --help from the tables of commands and options. */
#include "commands/options/help.h"

#include "base/color.h"
#include "base/output.h"

#define HELP_COLUMN 26
#define HELP_WIDTH 80

static const struct example overview_examples[] = {
	{ "sudo ktrail trace show_cpus_attr -- cat /sys/devices/system/cpu/online",
	  "who calls a function, and how long it takes" },
	{ "sudo ktrail record 'vfs_*' -d 5 && ktrail flame -o flame.svg",
	  "five seconds of file system calls as a flame graph" },
	{ 0 },
};

static void add_heading(struct output *output, const char *title)
{
	buffer_printf(&output->text,
		      output->color ? "\n" COLOR_BOLD "%s:" COLOR_RESET "\n" : "\n%s:\n", title);
}

/* Continues a line that has reached `column`. */
static void add_wrapped(struct buffer *text, size_t column, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " \n");

		if (column + 1 + length > HELP_WIDTH) {
			buffer_putc(text, '\n');
			column = 0;
		}
		buffer_fill(text, ' ', column < HELP_COLUMN ? HELP_COLUMN - column : 1);
		buffer_add(text, words, length);
		column = MAX(column + 1, HELP_COLUMN) + length;
		words += length + strspn(words + length, " \n");
	}
	buffer_putc(text, '\n');
}

static void add_option(struct buffer *text, const struct option_spec *option)
{
	size_t start = text->length, column;

	if (option->letter)
		buffer_printf(text, "  -%c, --%s", option->letter, option->name);
	else
		buffer_printf(text, "      --%s", option->name);
	if (option->value)
		buffer_printf(text, " %s", option->value);
	column = text->length - start;
	add_wrapped(text, column + 2 > HELP_COLUMN ? HELP_WIDTH : column, option->help);
}

static void add_options(struct output *output, const struct option_group *group)
{
	const char *title = "";

	for (; group && group->options; group++) {
		const char *wanted = group->title ? group->title : "Options";

		if (strcmp(title, wanted))
			add_heading(output, title = wanted);
		for (const struct option_spec *option = group->options; option->name; option++)
			if (option->help)
				add_option(&output->text, option);
	}
}

static void add_examples(struct output *output, const struct example *example)
{
	add_heading(output, "Examples");
	for (; example->line; example++)
		buffer_printf(&output->text, "  %s\n      %s\n", example->line, example->purpose);
}

static void add_usage(struct buffer *text, const struct command *command)
{
	const char *label = "Usage:", *form = command->usage;

	do {
		int length = strcspn(form, "\n");

		buffer_printf(text, "%6s ktrail %s %.*s\n", label, command->name, length, form);
		form += length + (form[length] == '\n');
		label = "or:";
	} while (*form);
}

int help_command(const struct command *command)
{
	struct output output;

	output_open(&output, NULL);
	add_usage(&output.text, command);
	buffer_printf(&output.text, "\n%s", command->description);
	if (output.text.data[output.text.length - 1] != '\n')
		buffer_putc(&output.text, '\n');
	add_options(&output, command->groups);
	add_examples(&output, command->examples);
	return output_close(&output) < 0;
}

int help_overview(const struct command *const *commands)
{
	struct output output;

	output_open(&output, NULL);
	buffer_puts(
		&output.text,
		"Usage: ktrail COMMAND [OPTION...] [ARGUMENT...]\n"
		"   or: ktrail --version\n\n"
		"Hooks kernel functions by name, and shows their stacks, latencies, call trees\n"
		"and flame graphs. 'ktrail COMMAND --help' describes a command.\n");
	add_heading(&output, "Commands");
	for (; *commands; commands++)
		buffer_printf(&output.text, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
	add_examples(&output, overview_examples);
	return output_close(&output) < 0;
}
