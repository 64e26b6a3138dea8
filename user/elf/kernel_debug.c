// SPDX-License-Identifier: GPL-2.0
/* The debug data of the running kernel or of a loaded module. */
#include "elf/kernel_debug.h"

#include <elfutils/libdwelf.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "os/modules.h"
#include "os/procfs.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct search {
	struct debug_unit *unit;
	struct buffer notes;
	const uint8_t *id;
	size_t id_size;
	struct utsname system;
};

static bool find_build_id(struct search *search)
{
	const char *module = search->unit->module;
	char *path = *module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			       xstrdup("/sys/kernel/notes");
	const struct buffer *notes = &search->notes;
	Elf64_Nhdr note;

	procfs_read_whole(path, &search->notes);
	free(path);
	for (size_t at = 0; at + sizeof(note) <= notes->length;) {
		size_t name = at + sizeof(note), id;

		memcpy(&note, notes->data + at, sizeof(note));
		id = name + roundup((size_t)note.n_namesz, 4);
		at = id + roundup((size_t)note.n_descsz, 4);
		if (at <= notes->length && note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		    note.n_namesz == sizeof("GNU") && !memcmp(notes->data + name, "GNU", 4)) {
			search->id = (const uint8_t *)notes->data + id;
			search->id_size = note.n_descsz;
			return true;
		}
	}
	return false;
}

static bool is_wanted(const struct search *search, int fd)
{
	Elf *elf = dwelf_elf_begin(fd);
	const void *id;
	bool wanted = elf_section(elf, ".debug_info") &&
		      dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)search->id_size &&
		      !memcmp(id, search->id, search->id_size);

	elf_end(elf);
	return wanted;
}

/* libdwfl would go on to ask a debuginfod server. */
static int find_no_more(Dwfl_Module *module UNUSED, void **data UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *file UNUSED, const char *link UNUSED,
			GElf_Word sum UNUSED, char **found UNUSED)
{
	return -1;
}

/* Frees the path. libdwfl gives a module's sections addresses, and applies its relocations. */
static void try_file(struct search *search, char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_more,
		.section_address = dwfl_offline_section_address,
	};
	struct debug_unit *unit = search->unit;
	struct stat status;
	int fd = unit->session ? -1 : open_regular(-1, path, 0, &status);

	if (fd >= 0 && is_wanted(search, fd)) {
		unit->session = dwfl_begin(&callbacks);
		unit->image = dwfl_report_offline(unit->session, unit->module, path, -1);
		if (unit->image && !dwfl_report_end(unit->session, NULL, NULL))
			unit->dwarf = dwfl_module_getdwarf(unit->image, &unit->bias);
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static void try_build_id(struct search *search, const char *folder)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/.build-id/", folder);
	for (size_t i = 0; i < search->id_size; i++)
		buffer_printf(&path, i ? "%02x" : "%02x/", search->id[i]);
	buffer_puts(&path, ".debug");
	try_file(search, buffer_string(&path));
}

static void seek_kernel_in(struct search *search, const char *folder)
{
	try_file(search, xasprintf("%s/boot/vmlinux-%s", folder, search->system.release));
	try_file(search, xasprintf("%s/lib/modules/%s/vmlinux", folder, search->system.release));
}

static void seek_kernel(struct search *search, const char *folder)
{
	if (folder) {
		try_file(search, xasprintf("%s/vmlinux", folder));
		seek_kernel_in(search, folder);
	}
	seek_kernel_in(search, SYSTEM_DEBUG_DIR);
	seek_kernel_in(search, "");
	try_file(search, xasprintf("/lib/modules/%s/build/vmlinux", search->system.release));
}

/* A module's file may have dashes where its name has underscores. */
static void seek_module_in(struct search *search, const char *folder)
{
	char *name = xstrdup(search->unit->module);

	try_file(search, xasprintf("%s/%s.ko", folder, name));
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	try_file(search, xasprintf("%s/%s.ko", folder, name));
	free(name);
}

static void seek_installed(struct search *search, const char *folder)
{
	char *path = modules_path(search->unit->module);
	const char *tail = strstr(path ?: "", "/lib/modules/"), *end = strstr(tail ?: "", ".ko");
	const char *const folders[] = { folder, SYSTEM_DEBUG_DIR };

	for (size_t i = !folder; end && i < ARRAY_SIZE(folders); i++) {
		try_file(search, xasprintf("%s%.*s.ko", folders[i], (int)(end - tail), tail));
		try_file(search, xasprintf("%s%.*s.ko.debug", folders[i], (int)(end - tail), tail));
	}
	if (path)
		try_file(search, path);
}

static void seek(struct search *search, const char *folder, bool installed)
{
	if (folder)
		try_build_id(search, folder);
	try_build_id(search, SYSTEM_DEBUG_DIR);
	if (!*search->unit->module) {
		seek_kernel(search, folder);
		return;
	}
	if (folder)
		seek_module_in(search, folder);
	seek_module_in(search, ".");
	if (installed && !search->unit->session)
		seek_installed(search, folder);
}

static uint64_t hash_name(const char *name)
{
	return hash_bytes(0, name, strlen(name));
}

static const char *code_symbol(const struct debug_unit *unit, int index, GElf_Sym *symbol,
			       GElf_Addr *address)
{
	const char *name =
		dwfl_module_getsym_info(unit->image, index, symbol, address, NULL, NULL, NULL);

	/* Labels in assembly have no type. arm64 marks each run of code with a "$x". */
	return name && *name && *name != '$' && symbol->st_shndx != SHN_UNDEF &&
			       (GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
				GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE) ?
		       name :
		       NULL;
}

static void index_symbols(struct debug_unit *unit)
{
	int count = dwfl_module_getsymtab(unit->image);

	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = code_symbol(unit, i, &symbol, &address);
		uint64_t key;

		if (!name)
			continue;
		for (key = hash_name(name); map_get(&unit->symbols, key);)
			key++;
		map_set(&unit->symbols, key, i);
	}
}

struct debug_unit *debug_unit_open(const char *module, const char *folder, bool installed)
{
	struct search search = { xcalloc(1, sizeof(struct debug_unit)) };

	search.unit->module = xstrdup(module);
	elf_version(EV_CURRENT);
	if (find_build_id(&search) && !uname(&search.system))
		seek(&search, folder, installed);
	if (search.unit->dwarf)
		index_symbols(search.unit);
	buffer_free(&search.notes);
	return search.unit;
}

void debug_unit_close(struct debug_unit *unit)
{
	source_free(unit->source);
	dwfl_end(unit->session);
	map_free(&unit->symbols);
	free(unit->module);
	free(unit);
}

size_t debug_unit_find(struct debug_unit *unit, const char *name, uint64_t offset,
		       struct source_level levels[SOURCE_MAX_LEVELS])
{
	unsigned int candidates = 0;
	GElf_Addr start = 0;
	uint32_t index;

	for (uint64_t key = hash_name(name); (index = map_get(&unit->symbols, key)); key++) {
		GElf_Addr address;
		GElf_Sym symbol;

		if (!strcmp(code_symbol(unit, index, &symbol, &address) ?: "", name) &&
		    (!symbol.st_size || offset < symbol.st_size)) {
			start = address;
			candidates++;
		}
	}
	if (candidates != 1)
		return 0;
	return source_find_in(&unit->source, unit->dwarf, start + offset - unit->bias, levels);
}
