// SPDX-License-Identifier: GPL-2.0
/* Caches the frames and the unwind rule of each address in a binary that a stack has held. */
#include "symbols/address_info.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "elf/demangle.h"
#include "elf/source.h"
#include "elf/symtab.h"

/* The dynamic linker's entry has neither a rule nor a symbol, and is about this long. */
#define ENTRY_CODE_SIZE 64

/* Where frame pointers end, and what Go and musl leave without a last rule. */
static bool begins_threads(const char *name)
{
	static const char *const names[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"start_thread",
		"__clone",
		"__start_context",
		"runtime.goexit",
		"runtime.mstart",
		"runtime.rt0_go",
		"runtime.mcall",
		"runtime.morestack",
		"runtime.systemstack",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t length = strlen(names[i]);

		if (!strncmp(name, names[i], length) && strchr("@.", name[length]))
			return true;
	}
	return false;
}

/* A symbol of no size reaches as far as the next one, over any stripped functions between. */
static const struct symbol *find_symbol(const struct address_info *info)
{
	const struct symbol *symbol = symtab_find(info->binary, info->address);

	if (symbol && !symbol->sized &&
	    cfi_function_start(info->binary, info->address) > symbol->range.start)
		return NULL;
	return symbol;
}

static void study(struct address_info *info)
{
	struct binary *binary = info->binary;
	const struct symbol *symbol = find_symbol(info);

	cfi_find(binary, info->address, &info->rule);
	if (symbol)
		info->function = symbol->range.start;
	else if (info->rule.kind != CFI_NONE)
		info->function = cfi_function_start(binary, info->address);
	info->outermost = info->rule.kind == CFI_OUTERMOST ||
			  (symbol && begins_threads(symbol->name)) ||
			  (info->rule.kind == CFI_NONE &&
			   info->address - binary->header.e_entry < ENTRY_CODE_SIZE);
}

struct address_info *address_info_at(struct address_infos *infos, struct binary *binary,
				     uint64_t offset)
{
	uint32_t id = map_get(&binary->infos, offset);
	struct address_info *info;

	if (id)
		return infos->all.items[id - 1];
	info = xmalloc(sizeof(*info));
	*info = (struct address_info){ binary, offset };
	info->loaded = binary_load(binary) && binary_address(binary, offset, &info->address);
	if (info->loaded)
		study(info);
	array_push(&infos->all, info);
	map_set(&binary->infos, offset, infos->all.count);
	return info;
}

/* Without a name, the start of the function stands for all of it, so that its samples add up. */
static char *real_name(const struct address_info *info, const struct symbol *symbol,
		       const char *dwarf)
{
	char *name, *stub;

	if (!symbol && !dwarf)
		return xasprintf("%s+0x%" PRIx64, info->binary->name,
				 info->offset -
					 (info->function ? info->address - info->function : 0));
	name = symbol_demangle(symbol ? symbol->name : dwarf);
	if (!symbol || !symbol->stub || !strcmp(symbol->name, PLT_REST))
		return name;
	stub = xasprintf("%s@plt", name);
	free(name);
	return stub;
}

void address_info_name(struct address_infos *infos, struct address_info *info)
{
	struct source_level levels[SOURCE_MAX_LEVELS];
	const struct symbol *symbol = NULL;
	size_t count = 0;

	if (info->frames)
		return;
	if (info->loaded && binary_load(info->binary)) {
		symbol = find_symbol(info);
		if (!infos->no_inline)
			count = source_find(info->binary, info->address, levels);
		if (info->binary->debug.problem && !infos->unreadable)
			infos->unreadable = info->binary;
	}
	if (!count)
		levels[count++] = (struct source_level){ 0 };
	info->frames = xcalloc(count, sizeof(*info->frames));
	for (size_t i = 0; i < count; i++) {
		const struct source_level *level = &levels[i];
		bool inlined = i + 1 < count;
		char *name = inlined ? symbol_demangle(level->name ?: "[inlined]") :
				       real_name(info, symbol, level->name);
		struct func func = { name, info->binary->name, SPACE_USER };

		info->frames[i] = (struct frame){
			.func = catalog_add_func(infos->catalog, &func),
			.offset = info->function && !inlined ? info->address - info->function : 0,
			.file = level->file ? catalog_add_string(infos->catalog, level->file) : 0,
			.line = level->line,
			.inlined = inlined,
		};
		free(name);
	}
	info->frame_count = count;
}

void address_infos_release(struct address_infos *infos)
{
	for (size_t i = 0; i < infos->all.count; i++) {
		free(infos->all.items[i]->frames);
		free(infos->all.items[i]);
	}
	array_free(&infos->all);
}
