// SPDX-License-Identifier: GPL-2.0
/* Picks the command to run from the table of ktrail's commands. */
#include "commands/commands.h"

#include "base/message.h"
#include "base/output.h"
#include "base/suggest.h"
#include "commands/complete.h"
#include "commands/options/command_line.h"
#include "commands/options/help.h"

static const struct command *const commands[] = {
	&list_command,	 &trace_command, &record_command,  &latency_command,
	&top_command,	 &hook_command,	 &profile_command, &tree_command,
	&report_command, &tui_command,	 &why_command,	   &info_command,
	&flame_command,	 &diff_command,	 &export_command,  &learn_command,
	&doctor_command, NULL,
};

static const struct command *find_command(const char *name)
{
	struct suggestions near = { .typed = name };

	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
		suggest_consider(&near, (*command)->name);
	}
	if (name[0] == '-')
		msg_error("a command must come before '%s'", name);
	else
		msg_error("unknown command '%s'", name);
	suggest_print(&near, "");
	msg_hint("'ktrail --help' lists the commands");
	return NULL;
}

static int print_version(void)
{
	struct output output;

	output_open(&output, NULL);
	buffer_puts(&output.text, "ktrail " KTRAIL_VERSION "\n");
	return output_close(&output) < 0;
}

static bool is_request(const char *word, const char *name, const char *letter)
{
	return !strcmp(word, letter) || !strcmp(word + (strncmp(word, "--", 2) ? 0 : 2), name);
}

int command_main(int argc, char **argv)
{
	const struct command *command;
	bool help;
	int status;

	if (argc < 2) {
		help_overview(commands);
		return MISUSE_STATUS;
	}
	if (!strcmp(argv[1], "__complete"))
		return complete(commands, argc - 2, argv + 2);
	if (is_request(argv[1], "version", "-V"))
		return print_version();
	help = is_request(argv[1], "help", "-h");
	if (help && argc == 2)
		return help_overview(commands);
	command = find_command(argv[help ? 2 : 1]);
	if (!command)
		return MISUSE_STATUS;
	if (help)
		return help_command(command);

	command_line_set(argc, argv);
	status = command->run(argc - 1, argv + 1);
	return status < 0 ? failure_status() : status;
}
