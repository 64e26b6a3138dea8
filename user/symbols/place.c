// SPDX-License-Identifier: GPL-2.0
/* What is known about each address of a binary that a stack has held, worked out once. */
#include "symbols/place.h"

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
static const struct symbol *find_symbol(const struct place *place)
{
	const struct symbol *symbol = symtab_find(place->binary, place->address);

	if (symbol && !symbol->sized &&
	    cfi_function_start(place->binary, place->address) > symbol->span.start)
		return NULL;
	return symbol;
}

static void study(struct place *place)
{
	struct binary *binary = place->binary;
	const struct symbol *symbol = find_symbol(place);

	cfi_find(binary, place->address, &place->rule);
	if (symbol)
		place->function = symbol->span.start;
	else if (place->rule.kind != CFI_NONE)
		place->function = cfi_function_start(binary, place->address);
	place->outermost = place->rule.kind == CFI_OUTERMOST ||
			   (symbol && begins_threads(symbol->name)) ||
			   (place->rule.kind == CFI_NONE &&
			    place->address - binary->header.e_entry < ENTRY_CODE_SIZE);
}

struct place *place_at(struct places *places, struct binary *binary, uint64_t offset)
{
	uint32_t id = map_get(&binary->places, offset);
	struct place *place;

	if (id)
		return places->all.items[id - 1];
	place = xmalloc(sizeof(*place));
	*place = (struct place){ binary, offset };
	place->loaded = binary_load(binary) && binary_address(binary, offset, &place->address);
	if (place->loaded)
		study(place);
	array_push(&places->all, place);
	map_set(&binary->places, offset, places->all.count);
	return place;
}

/* Without a name, the start of the function stands for all of it, so that its samples add up. */
static char *real_name(const struct place *place, const struct symbol *symbol, const char *dwarf)
{
	char *name, *stub;

	if (!symbol && !dwarf)
		return xasprintf("%s+0x%" PRIx64, place->binary->name,
				 place->offset -
					 (place->function ? place->address - place->function : 0));
	name = symbol_demangle(symbol ? symbol->name : dwarf);
	if (!symbol || !symbol->stub || !strcmp(symbol->name, PLT_REST))
		return name;
	stub = xasprintf("%s@plt", name);
	free(name);
	return stub;
}

void place_name(struct places *places, struct place *place)
{
	struct source_level levels[SOURCE_MAX_LEVELS];
	const struct symbol *symbol = NULL;
	size_t count = 0;

	if (place->frames)
		return;
	if (place->loaded && binary_load(place->binary)) {
		symbol = find_symbol(place);
		if (!places->no_inline)
			count = source_find(place->binary, place->address, levels);
		if (place->binary->debug.problem && !places->unreadable)
			places->unreadable = place->binary;
	}
	if (!count)
		levels[count++] = (struct source_level){ 0 };
	place->frames = xcalloc(count, sizeof(*place->frames));
	for (size_t i = 0; i < count; i++) {
		const struct source_level *level = &levels[i];
		bool inlined = i + 1 < count;
		char *name = inlined ? symbol_demangle(level->name ?: "[inlined]") :
				       real_name(place, symbol, level->name);
		struct func func = { name, place->binary->name, SPACE_USER };

		place->frames[i] = (struct frame){
			.func = catalog_add_func(places->catalog, &func),
			.offset = place->function && !inlined ? place->address - place->function :
								0,
			.file = level->file ? catalog_add_string(places->catalog, level->file) : 0,
			.line = level->line,
			.inlined = inlined,
		};
		free(name);
	}
	place->frame_count = count;
}

void places_release(struct places *places)
{
	for (size_t i = 0; i < places->all.count; i++) {
		free(places->all.items[i]->frames);
		free(places->all.items[i]);
	}
	array_free(&places->all);
}
