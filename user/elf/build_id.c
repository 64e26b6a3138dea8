// SPDX-License-Identifier: GPL-2.0
/* Build IDs: of ELF files, of the running kernel and of its loaded modules. */
#include "elf/build_id.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "os/procfs.h"

struct build_id build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return (struct build_id){ bytes, MAX(size, 0) };
}

struct build_id build_id_running(const char *module, struct buffer *notes)
{
	char *path = *module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			       xstrdup("/sys/kernel/notes");
	Elf64_Nhdr note;

	procfs_read_whole(path, notes);
	free(path);
	for (size_t at = 0; at + sizeof(note) <= notes->length;) {
		size_t name = at + sizeof(note), id;

		memcpy(&note, notes->data + at, sizeof(note));
		id = name + roundup((size_t)note.n_namesz, 4);
		at = id + roundup((size_t)note.n_descsz, 4);
		if (at <= notes->length && note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		    note.n_namesz == sizeof("GNU") && !memcmp(notes->data + name, "GNU", 4))
			return (struct build_id){ (const uint8_t *)notes->data + id,
						  note.n_descsz };
	}
	return (struct build_id){ 0 };
}
