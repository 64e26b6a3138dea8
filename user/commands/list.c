// SPDX-License-Identifier: GPL-2.0
/* ktrail list: the functions that can be hooked. */
#include "commands/list.h"

#include "base/output.h"
#include "base/text.h"
#include "commands/rule_options.h"

static int print_matches(const match_array *matches, const char *path)
{
	string_array names = { 0 };
	struct output output;

	if (output_open(&output, path))
		return -1;
	matches_to_targets(matches, &names);
	for (size_t i = 0; i < names.count && !output_drain(&output); i++) {
		text_add_safe(&output.text, names.items[i]);
		buffer_putc(&output.text, '\n');
	}
	string_array_free(&names);
	return MIN(output_close(&output), 0);
}

int list_functions(string_array *targets, enum lookup_purpose purpose, const char *path)
{
	match_array matches = { 0 };
	struct control control;
	int status = control_connect(&control, true);

	if (!status)
		status = lookup_targets(&control, targets, purpose, &matches);
	control_close(&control);
	/* One pattern's mistake does not hide what the others found. */
	if ((!status || (purpose == LOOKUP_TO_LIST && matches.count && !path)) &&
	    print_matches(&matches, path))
		status = -1;
	match_array_free(&matches);
	return status;
}

static int run(int argc, char **argv)
{
	const char *output = NULL;
	struct arguments arguments = command_parse(&list_command, argc, argv, &output);
	string_array patterns = { 0 };
	int status;

	parse_targets(arguments.operands, arguments.count, &patterns);
	if (!patterns.count)
		target_parse(&patterns, "*");
	status = list_functions(&patterns, LOOKUP_TO_LIST, output);
	string_array_free(&patterns);
	return status;
}

static const struct option_spec options[] = {
	{ "output", 'o', "FILE", "write to FILE instead of stdout", option_string, 0 },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.summary = "list the functions that can be hooked",
	.usage = "[OPTION...] [PATTERN...]",
	.description =
		"Lists the functions that can be hooked, in the kernel and its loaded modules,\n"
		"one a line and in a form that works as a target. A PATTERN is a NAME, a\n"
		"'GLOB*', sys:NAME or MODULE:NAME. Needs root.\n",
	.groups = (const struct option_group[]){ { "Options", options, 0 }, { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail list '*cpus_attr*'", "search by a part of the name" },
			{ "sudo ktrail list 'ext4:*'", "everything in one module" },
			{ "sudo ktrail list 'sys:*'", "the syscalls" },
			{ 0 },
		},
	.run = run,
};
