// SPDX-License-Identifier: GPL-2.0
/* Finds the build ID of a loaded module. */
#include <linux/elf.h>

#include "compat/module.h"
#include "symbols/build_id.h"

#define NOTE_GNU 0x474e5500 /* "GNU" */
#define NOTE_BUILD_ID 3

struct build_id_note {
	struct elf_note head;
	__be32 name;
	u8 id[KTRAIL_BUILD_ID_SIZE];
};

/*
 * The loader puts a module's notes among its read-only data, but keeps no record of where. The
 * search crosses the gaps that KASAN leaves between objects.
 */
static __no_sanitize_address void find_build_id(const struct module *module, u8 *id)
{
	const u32 *word = kt_module_rodata(module);
	const u32 *end = word + kt_module_rodata_size(module) / sizeof(*word);
	const struct build_id_note *note;
	u32 i;

	for (; (const void *)word + sizeof(*note) <= (const void *)end; word++) {
		note = (const void *)word;
		if (note->head.n_namesz != sizeof(note->name) ||
		    note->head.n_type != NOTE_BUILD_ID || note->name != cpu_to_be32(NOTE_GNU))
			continue;
		for (i = 0; i < sizeof(note->id) && i < note->head.n_descsz; i++)
			id[i] = READ_ONCE(note->id[i]);
		return;
	}
}

void kt_module_build(const struct module *module, struct ktrail_build *build)
{
	memset(build, 0, sizeof(*build));
	strscpy(build->module, module->name, sizeof(build->module));
	find_build_id(module, build->id);
}
