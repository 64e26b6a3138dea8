// SPDX-License-Identifier: GPL-2.0
/* ktrail doctor: why ktrail will not work on this machine. */
#include "base/color.h"
#include "base/output.h"
#include "base/text.h"
#include "commands/input.h"
#include "doctor/checks.h"

#define GRADE_WIDTH 9
#define NAME_WIDTH 12

static const struct {
	const char *name;
	machine_check *check;
} checks[] = {
	{ "kernel", check_kernel },
	{ "privileges", check_privileges },
	{ "container", check_container },
	{ "headers", check_headers },
	{ "dkms", check_dkms },
	{ "module", check_module },
	{ "version", check_version },
	{ "loading", check_loading },
	{ "signature", check_signature },
	{ "device", check_device },
	{ "lockdown", check_lockdown },
	{ "ftrace", check_ftrace },
	{ "addresses", check_kptr_restrict },
	{ "btf", check_btf },
	{ "tracefs", check_tracefs },
};

static const struct {
	const char *label;
	const char *color;
} grades[] = {
	[GRADE_OK] = { "ok", COLOR_GREEN },
	[GRADE_WARNING] = { "warning", COLOR_YELLOW },
	[GRADE_ERROR] = { "error", COLOR_RED },
};

static void add_row(struct output *output, const char *name, struct diagnosis *diagnosis)
{
	char *rest = buffer_string(&diagnosis->lines);

	buffer_printf(&output->text, "%s%-*s%s%-*s%s\n",
		      output->color ? grades[diagnosis->grade].color : "", GRADE_WIDTH,
		      grades[diagnosis->grade].label, output->color ? COLOR_RESET : "", NAME_WIDTH,
		      name, strsep(&rest, "\n"));
	while (rest)
		buffer_printf(&output->text, "%*s%s\n", GRADE_WIDTH + NAME_WIDTH + 2, "",
			      strsep(&rest, "\n"));
}

static int run(int argc, char **argv)
{
	const char *path = NULL;
	struct arguments arguments = command_parse(&doctor_command, argc, argv, &path);
	unsigned int counts[ARRAY_SIZE(grades)] = { 0 }, errors, warnings;
	struct output output;

	if (arguments.count)
		command_misuse(&doctor_command, "doctor takes no operand, but got '%s'",
			       arguments.operands[0]);
	if (output_open(&output, path))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct diagnosis diagnosis = { 0 };

		checks[i].check(&diagnosis);
		add_row(&output, checks[i].name, &diagnosis);
		counts[diagnosis.grade]++;
		buffer_free(&diagnosis.lines);
	}
	errors = counts[GRADE_ERROR];
	warnings = counts[GRADE_WARNING];
	buffer_printf(&output.text, "\n%u error%s, %u warning%s\n", errors, plural(errors),
		      warnings, plural(warnings));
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
