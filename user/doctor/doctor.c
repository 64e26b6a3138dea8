// SPDX-License-Identifier: GPL-2.0
/* Runs every check of the machine, and prints a row for each. */
#include "doctor/doctor.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/color.h"
#include "base/text.h"
#include "control/checks.h"
#include "control/control.h"
#include "control/load.h"
#include "os/kernel.h"
#include "os/procfs.h"
#include "types/prototype.h"

#define GRADE_WIDTH 9
#define NAME_WIDTH 12

static void check_version(struct diagnosis *diagnosis)
{
	struct module_identity loaded = { .version = "unknown" };
	struct modfile file;

	if (module_loaded(KTRAIL_MODULE)) {
		if (!control_identify(&loaded))
			procfs_read("/sys/module/" KTRAIL_MODULE "/version", loaded.version,
				    sizeof(loaded.version));
		diagnose_loaded_version(diagnosis, loaded.version, loaded.abi);
		return;
	}
	free(module_find(&file));
	if (!file.version) {
		diagnose(diagnosis, GRADE_OK, "the program is " KTRAIL_VERSION);
	} else if (strcmp(file.version, KTRAIL_VERSION)) {
		diagnose(diagnosis, GRADE_WARNING, "%s is version %s, but this ktrail is %s",
			 file.path, file.version, KTRAIL_VERSION);
		prescribe(diagnosis, ONE_RELEASE);
	} else {
		diagnose(diagnosis, GRADE_OK, "the module and the program are both %s",
			 file.version);
	}
	modfile_release(&file);
}

static void check_btf(struct diagnosis *diagnosis)
{
	if (!access("/sys/kernel/btf/vmlinux", F_OK)) {
		diagnose(diagnosis, GRADE_OK, "the kernel describes its types");
		return;
	}
	diagnose(diagnosis, GRADE_WARNING, "the values of kernel functions are guesses: %s",
		 guess_reason_text(GUESS_NO_TYPES));
	prescribe(diagnosis, TYPES_REMEDY);
	prescribe(diagnosis, "or boot a kernel with CONFIG_DEBUG_INFO_BTF");
}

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

unsigned int doctor_print(struct output *output)
{
	unsigned int counts[ARRAY_SIZE(grades)] = { 0 }, errors, warnings;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct diagnosis diagnosis = { 0 };

		checks[i].check(&diagnosis);
		add_row(output, checks[i].name, &diagnosis);
		counts[diagnosis.grade]++;
		buffer_free(&diagnosis.lines);
	}
	errors = counts[GRADE_ERROR];
	warnings = counts[GRADE_WARNING];
	buffer_printf(&output->text, "\n%u error%s, %u warning%s\n", errors, plural(errors),
		      warnings, plural(warnings));
	return errors;
}
