// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined calls for the running kernel's frames. */
#include "symbols/kernel/source.h"

#include "base/alloc.h"
#include "symbols/kernel/debug_unit.h"

static struct debug_unit *unit_for(struct kernel_sources *sources, const char *module)
{
	bool kernel_found;

	for (size_t i = 0; i < sources->units.count; i++)
		if (!strcmp(sources->units.items[i]->module, module))
			return sources->units.items[i];
	kernel_found = *module && unit_for(sources, "")->file.dwarf;
	array_push(&sources->units, debug_unit_open(&(struct debug_request){
					    module, sources->options.debug_dir, kernel_found }));
	return *array_last(&sources->units);
}

static const char *without_dots(const char *path)
{
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static void describe(struct kernel_sources *sources, struct catalog *catalog,
		     struct debug_unit *unit, const struct kernel_frame *raw)
{
	const struct func *func = catalog_func(catalog, raw->frame.func);
	char *symbol = xasprintf("%s%s", func->name, raw->cold ? ".cold" : "");
	struct source_level levels[SOURCE_MAX_LEVELS] = { 0 };
	size_t count = 0;

	if (raw->exact || raw->frame.offset)
		count = debug_unit_find(unit, symbol, raw->frame.offset - !raw->exact, levels);
	for (size_t i = 0; i < MAX(count, 1); i++) {
		struct frame frame = raw->frame;

		if (i + 1 < count)
			frame = (struct frame){
				catalog_add_func(catalog,
						 &(struct func){ levels[i].name ?: "[inlined]",
								 func->module, SPACE_KERNEL }),
				.inlined = true,
			};
		if (levels[i].file) {
			frame.file = catalog_add_string(catalog, without_dots(levels[i].file));
			frame.line = levels[i].line;
		}
		array_push(&sources->frames, frame);
	}
	free(symbol);
}

void kernel_sources_add(struct kernel_sources *sources, struct catalog *catalog,
			const struct kernel_frame *raw, frame_array *frames)
{
	const struct func *func = catalog_func(catalog, raw->frame.func);
	uint64_t key = (uint64_t)raw->frame.func << 34 | (uint64_t)raw->cold << 33 |
		       (uint64_t)raw->exact << 32 | raw->frame.offset;
	struct debug_unit *unit = NULL;
	uint32_t next;

	if (!sources->options.no_inline && func->space == SPACE_KERNEL)
		unit = unit_for(sources, func->module);
	if (!unit || !unit->file.dwarf) {
		array_push(frames, raw->frame);
		return;
	}
	next = map_get(&sources->known, key);
	if (!next) {
		next = sources->frames.count + 1;
		map_set(&sources->known, key, next);
		describe(sources, catalog, unit, raw);
	}
	do
		array_push(frames, sources->frames.items[next - 1]);
	while (sources->frames.items[next++ - 1].inlined);
}

bool kernel_is_entry(const char *name)
{
	return !strncmp(name, "asm_", 4) || !strcmp(name, "el1h_64_irq") ||
	       !strcmp(name, "el1h_64_sync");
}

void kernel_sources_release(struct kernel_sources *sources)
{
	for (size_t i = 0; i < sources->units.count; i++)
		debug_unit_close(sources->units.items[i]);
	array_free(&sources->units);
	map_free(&sources->known);
	array_free(&sources->frames);
}
