// SPDX-License-Identifier: GPL-2.0
/* Names addresses by the symbols in a crash dump: the kernel's functions, and all of its modules'. */
#include "dump/symbols.h"

#include <elf.h>

#define MOST_OBJECTS 65536
#define MOST_SYMBOLS (1U << 23)

static bool take_room(struct dump *dump, uint64_t *room, uint64_t count)
{
	if (!dump_check(dump, count <= *room, "the number of symbols"))
		return false;
	*room -= count;
	return true;
}

static void add_kernel(struct dump_symbols *symbols, struct dump *dump, uint64_t object,
		       uint64_t *room)
{
	const typeof(dump->described.object) *is = &dump->described.object;
	const uint64_t extents = dump_get(dump, object, is->extents);
	const uint64_t count = dump_get(dump, object, is->extent_count);
	const uint64_t names = dump_get(dump, object, is->names);

	if (!take_room(dump, room, count))
		return;
	for (uint64_t i = 0; i < count && !dump->failed; i++) {
		const uint64_t extent = dump_element(extents, is->extent, i);

		array_push(&symbols->all,
			   (struct dump_symbol){ is->text_base +
							 (int32_t)dump_get(dump, extent, is->start),
						 dump_get(dump, extent, is->size),
						 names + dump_get(dump, extent, is->name) });
	}
}

static void add_module(struct dump_symbols *symbols, struct dump *dump, uint64_t module,
		       uint64_t *room)
{
	const typeof(dump->described.object) *is = &dump->described.object;
	const uint64_t table = dump_get(dump, module, is->symbols);
	const uint64_t symtab = dump_get(dump, table, is->symtab);
	const uint64_t count = dump_get(dump, table, is->symbol_count);
	const uint64_t strtab = dump_get(dump, table, is->strtab);

	if (!take_room(dump, room, count))
		return;
	for (uint64_t i = 1; i < count && !dump->failed; i++) {
		Elf64_Sym symbol;

		dump_read(dump, symtab + i * sizeof(symbol), &symbol, sizeof(symbol));
		if (symbol.st_size && symbol.st_shndx != SHN_UNDEF)
			array_push(&symbols->all,
				   (struct dump_symbol){ symbol.st_value, symbol.st_size,
							 strtab + symbol.st_name,
							 module + is->module_name.offset });
	}
}

/* Of aliases, the kernel names the first in the table. That must be the last here. */
static int by_start(const void *left, const void *right)
{
	const struct dump_symbol *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->name < b->name) - (a->name > b->name);
}

static void load(struct dump_symbols *symbols, struct dump *dump)
{
	uint64_t object = 0, room = MOST_SYMBOLS;
	uint32_t left = MOST_OBJECTS;

	while (dump_next(dump, dump->described.object.all, &object, &left)) {
		const uint64_t module = dump_get(dump, object, dump->described.object.module);

		if (module)
			add_module(symbols, dump, module, &room);
		else
			add_kernel(symbols, dump, object, &room);
	}
	array_sort(&symbols->all, by_start);
	symbols->loaded = true;
}

struct dump_symbol *dump_symbols_find(struct dump_symbols *symbols, struct dump *dump,
				      uint64_t address)
{
	size_t low = 0, high;
	struct dump_symbol *symbol;

	if (!symbols->loaded)
		load(symbols, dump);
	for (high = symbols->all.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (symbols->all.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? &symbols->all.items[low - 1] : NULL;
	return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}
