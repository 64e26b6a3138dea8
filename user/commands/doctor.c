// SPDX-License-Identifier: GPL-2.0
/* ktrail doctor: why ktrail will not work on this machine. */
#include "base/output.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "doctor/doctor.h"

static int run(int argc, char **argv)
{
	const char *path = NULL;
	struct arguments arguments = command_parse(&doctor_command, argc, argv, &path);
	unsigned int errors;
	struct output output;

	if (arguments.count)
		command_misuse(&doctor_command, "doctor takes no operand, but got '%s'",
			       arguments.operands[0]);
	if (output_open(&output, path))
		return -1;
	errors = doctor_print(&output);
	return output_close(&output) < 0 || errors;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say why ktrail will not work here, and what to do",
	.usage = "[OPTION...]",
	.description =
		"Checks the kernel, its settings, your privileges and the module's installation,\n"
		"and gives the remedy for each fault. It changes nothing, and does not load the\n"
		"module. An error keeps hooks from working, and makes the exit status 1; a\n"
		"warning does neither.\n",
	.groups = (const struct option_group[]){ { "Options", output_options, 0 }, { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail doctor", "check this machine" },
			{ "sudo ktrail doctor -o report.txt", "keep the result for a bug report" },
			{ 0 },
		},
	.run = run,
};
