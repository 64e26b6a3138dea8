// SPDX-License-Identifier: GPL-2.0
/* Looks up source lines in the debug data of the running kernel or of one loaded module. */
#include "symbols/kernel/debug_unit.h"

#include "base/alloc.h"
#include "base/message.h"
#include "elf/debug_search.h"
#include "elf/debuginfod.h"

static const char *code_symbol(const struct debug_unit *unit, int index, GElf_Sym *symbol,
			       GElf_Addr *address)
{
	const char *name =
		dwfl_module_getsym_info(unit->file.image, index, symbol, address, NULL, NULL, NULL);

	/* Labels in assembly have no type. arm64 marks each run of code with a "$x". */
	return name && *name && *name != '$' && symbol->st_shndx != SHN_UNDEF &&
			       (GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
				GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE) ?
		       name :
		       NULL;
}

static void index_symbols(struct debug_unit *unit)
{
	int count = dwfl_module_getsymtab(unit->file.image);

	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = code_symbol(unit, i, &symbol, &address);
		uint64_t key;

		if (!name)
			continue;
		for (key = hash_string(0, name); map_get(&unit->symbols, key);)
			key++;
		map_set(&unit->symbols, key, i);
	}
}

static void find_file(struct debug_search *search, const struct debug_request *request)
{
	debug_search_path(search, request->path);
	debug_search_build_id(search);
	if (!*request->module) {
		debug_search_kernel(search);
		return;
	}
	debug_search_module(search, request->module);
	if (request->tries_installed)
		debug_search_installed_module(search, request->module);
}

static bool fetch_file(struct debug_search *search, const char *module)
{
	char *path;

	msg_status("asking DEBUGINFOD_URLS for the debug data of %s",
		   *module ? module : "the kernel");
	path = debuginfod_fetch(search->id, NULL);
	debug_search_path(search, path);
	free(path);
	return search->found.path;
}

struct debug_unit *debug_unit_open(const struct debug_request *request)
{
	struct debug_search search = { .debug_dir = request->folder,
				       .root = -1,
				       .needs_dwarf = true };
	struct debug_unit *unit = xcalloc(1, sizeof(*unit));
	struct buffer notes = { 0 };

	unit->module = xstrdup(request->module);
	search.id = request->elf ? build_id_of(request->elf) :
				   build_id_running(unit->module, &notes);
	if (search.id.size)
		find_file(&search, request);
	if (search.id.size && !search.found.path && request->may_fetch && debuginfod_wanted())
		unit->fetched = fetch_file(&search, unit->module);
	if (search.found.path) {
		unit->path = xstrdup(search.found.path);
		kernel_dwarf_open(&unit->file, unit->module, unit->path);
	}
	if (unit->file.dwarf)
		index_symbols(unit);
	found_file_release(&search.found);
	buffer_free(&notes);
	return unit;
}

struct build_id debug_unit_id(const struct debug_unit *unit)
{
	Dwarf_Addr bias;

	return build_id_of(dwfl_module_getelf(unit->file.image, &bias));
}

bool debug_unit_next_symbol(const struct debug_unit *unit, const char *name, uint32_t *cursor,
			    struct addr_range *extent)
{
	GElf_Sym symbol;
	uint32_t index;

	while ((index = map_get(&unit->symbols, hash_string(0, name) + (*cursor)++))) {
		if (!strcmp(code_symbol(unit, index, &symbol, &extent->start) ?: "", name)) {
			extent->end = extent->start + symbol.st_size;
			return true;
		}
	}
	return false;
}

void debug_unit_close(struct debug_unit *unit)
{
	source_free(unit->source);
	kernel_dwarf_close(&unit->file);
	map_free(&unit->symbols);
	free(unit->module);
	free(unit->path);
	free(unit);
}

size_t debug_unit_find(struct debug_unit *unit, const char *name, uint64_t offset,
		       struct source_level levels[SOURCE_MAX_LEVELS])
{
	unsigned int candidates = 0;
	struct addr_range extent;
	GElf_Addr start = 0;

	for (uint32_t cursor = 0; debug_unit_next_symbol(unit, name, &cursor, &extent);) {
		if (extent.end == extent.start || offset < extent.end - extent.start) {
			start = extent.start;
			candidates++;
		}
	}
	if (candidates != 1)
		return 0;
	return source_find_in(&unit->source, unit->file.dwarf, start + offset - unit->file.bias,
			      levels);
}
