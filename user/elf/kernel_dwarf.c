// SPDX-License-Identifier: GPL-2.0
/* Opens the DWARF in a kernel's or a module's file. */
#include "elf/kernel_dwarf.h"

#include "base/macros.h"

/* libdwfl would go on to ask a debuginfod server. */
static int find_no_more(Dwfl_Module *module UNUSED, void **data UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *file UNUSED, const char *link UNUSED,
			GElf_Word sum UNUSED, char **found UNUSED)
{
	return -1;
}

void kernel_dwarf_open(struct kernel_dwarf *file, const char *module, const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_more,
		.section_address = dwfl_offline_section_address,
	};

	*file = (struct kernel_dwarf){ .session = dwfl_begin(&callbacks) };
	file->image = dwfl_report_offline(file->session, module, path, -1);
	if (file->image && !dwfl_report_end(file->session, NULL, NULL))
		file->dwarf = dwfl_module_getdwarf(file->image, &file->bias);
}

void kernel_dwarf_close(struct kernel_dwarf *file)
{
	dwfl_end(file->session);
}
