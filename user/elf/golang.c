// SPDX-License-Identifier: GPL-2.0
/* Reads function names from a Go program's own table, which survives stripping. */
#include "elf/golang.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The runtime's pcHeader. Offsets count from its start. */
struct table_header {
	uint32_t magic;
	uint8_t padding[3];
	uint8_t pointer_size;
	uint64_t count;
	uint64_t file_count;
	uint64_t text;
	uint64_t names;
	uint64_t others[3];
	uint64_t functions;
};

/* One more entry follows the last function's, and says where that ends. */
struct table_entry {
	uint32_t start; /* from the text */
	uint32_t
		details; /* from the first entry: there lie the start again, then the name's offset */
	uint32_t next_start;
};

#define ENTRY_SIZE offsetof(struct table_entry, next_start)

static Elf_Scn *find_table(Elf *elf)
{
	return elf_section(elf, ".gopclntab") ?: elf_section(elf, ".data.rel.ro.gopclntab");
}

bool golang_built(Elf *elf)
{
	return find_table(elf) || elf_section(elf, ".go.buildinfo") ||
	       elf_section(elf, ".note.go.buildid");
}

static bool read_at(const Elf_Data *table, uint64_t offset, void *value, size_t size)
{
	if (offset > table->d_size || size > table->d_size - offset)
		return false;
	memcpy(value, (const char *)table->d_buf + offset, size);
	return true;
}

static const char *string_at(const Elf_Data *table, uint64_t offset)
{
	const char *bytes = table->d_buf;

	return offset < table->d_size && memchr(bytes + offset, 0, table->d_size - offset) ?
		       bytes + offset :
		       NULL;
}

void golang_add_symbols(struct symtab *symtab, Elf *elf)
{
	Elf_Data *table = elf_getdata(find_table(elf), NULL);
	struct table_header header;
	struct table_entry entry;
	uint32_t details[2];

	/* Where the text's address is left for the loader to fill in, a guess could misname it all. */
	if (!table || !read_at(table, 0, &header, sizeof(header)) || header.pointer_size != 8 ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || !header.text)
		return;
	for (uint64_t i = 0; i < header.count; i++) {
		struct symbol symbol = { .sized = true };

		if (!read_at(table, header.functions + i * ENTRY_SIZE, &entry, sizeof(entry)) ||
		    !read_at(table, header.functions + entry.details, details, sizeof(details)))
			return;
		symbol.range = (struct addr_range){ header.text + entry.start,
						    header.text + entry.next_start };
		symbol.name = string_at(table, header.names + details[1]);
		if (symbol.name)
			array_push(&symtab->all, symbol);
	}
}
