// SPDX-License-Identifier: GPL-2.0
/* Reads a binary's symbol tables, and finds the function at an address. */
#include "elf/symtab.h"

#include <string.h>

#include "base/alloc.h"
#include "elf/arch.h"
#include "elf/golang.h"

#define VERSION_HIDDEN 0x8000
#define PLT_ALIGNMENT 8
#define PLT_ENTRY_SIZE 16

struct table {
	Elf *elf;
	GElf_Shdr header;
	Elf_Data *data;
};

static bool open_table(struct table *table, Elf *elf, Elf_Scn *section)
{
	table->elf = elf;
	return section && gelf_getshdr(section, &table->header) &&
	       (table->data = elf_getdata(section, NULL));
}

static const char *table_string(const struct table *table, size_t offset)
{
	return elf_strptr(table->elf, table->header.sh_link, offset);
}

static const char *version_name(const struct table *definitions, unsigned int index)
{
	GElf_Verdef version;
	GElf_Verdaux name;

	for (size_t at = 0; gelf_getverdef(definitions->data, at, &version);
	     at += version.vd_next) {
		if (version.vd_ndx == index && !(version.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(definitions->data, at + version.vd_aux, &name))
			return table_string(definitions, name.vda_name);
		if (!version.vd_next)
			break;
	}
	return NULL;
}

/* Fills in the symbol if it names code. Labels in assembly have no type, and often no size. */
static bool read_symbol(const struct table *table, const GElf_Sym *entry, struct symbol *symbol)
{
	int type = GELF_ST_TYPE(entry->st_info);
	const char *name = table_string(table, entry->st_name), *at;
	GElf_Shdr section;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name || !*name ||
	    !gelf_getshdr(elf_getscn(table->elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    entry->st_value - section.sh_addr >= section.sh_size)
		return false;
	/* On arm64, $x and $d mark where code and data begin. */
	if (type == STT_NOTYPE && *name == '$')
		return false;
	at = strchr(name, '@');
	*symbol = (struct symbol){
		.range = { entry->st_value, entry->st_size ? entry->st_value + entry->st_size :
							     section.sh_addr + section.sh_size },
		.name = name,
		.sized = entry->st_size,
		.label = type == STT_NOTYPE,
		.exported = GELF_ST_BIND(entry->st_info) != STB_LOCAL,
		.outdated = at && at[1] != '@',
		.indirect = type == STT_GNU_IFUNC,
	};
	return true;
}

static void add_table(struct symtab *symtab, Elf *elf, const char *name)
{
	struct table table, versions, definitions;
	struct symbol symbol;
	GElf_Versym version;
	GElf_Sym entry;
	bool versioned;

	if (!open_table(&table, elf, elf_section(elf, name)))
		return;
	versioned = table.header.sh_type == SHT_DYNSYM &&
		    open_table(&versions, elf, elf_section(elf, ".gnu.version")) &&
		    open_table(&definitions, elf, elf_section(elf, ".gnu.version_d"));
	for (int i = 0; gelf_getsym(table.data, i, &entry); i++) {
		if (!read_symbol(&table, &entry, &symbol))
			continue;
		if (versioned && gelf_getversym(versions.data, i, &version)) {
			symbol.version = version_name(&definitions, version & ~VERSION_HIDDEN);
			symbol.outdated = version & VERSION_HIDDEN;
		}
		array_push(&symtab->all, symbol);
	}
}

/* Lower for the name that a programmer would have written: read, not __GI___libc_read. */
static size_t obscurity(const struct symbol *symbol)
{
	return (size_t)!symbol->sized << 30 | (size_t)!symbol->exported << 29 |
	       (size_t)symbol->outdated << 28 | MIN(strspn(symbol->name, "_"), 7) << 24 |
	       strcspn(symbol->name, "@");
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->range.start != b->range.start)
		return addr_range_compare(a, b);
	if (obscurity(a) != obscurity(b))
		return obscurity(a) < obscurity(b) ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* What starts inside a function of known size is a label or an alias of it. */
static void choose_best(struct symtab *symtab)
{
	uint64_t taken = 0;

	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];

		if (symbol->range.start < taken)
			continue;
		array_push(&symtab->best, *symbol);
		taken = symbol->sized ? symbol->range.end : symbol->range.start + 1;
	}
}

/* The GOT slots whose functions are known, and the names of those. */
struct slots {
	struct map numbers; /* indexes of names, whose first is for all other slots */
	ARRAY(const char *) names;
};

/* Of the IFUNC whose chooser is at an address, or NULL. */
static const char *indirect_name(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *best = NULL;

	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];

		if (symbol->range.start == address && symbol->indirect &&
		    (!best || compare_symbols(symbol, best) < 0))
			best = symbol;
	}
	return best ? best->name : NULL;
}

static void add_slots(struct slots *slots, const struct symtab *symtab, Elf *elf,
		      const char *section)
{
	struct table table, dynamic;
	GElf_Rela entry;
	GElf_Sym target;
	bool imports = open_table(&dynamic, elf, elf_section(elf, ".dynsym"));

	if (!open_table(&table, elf, elf_section(elf, section)))
		return;
	for (int i = 0; gelf_getrela(table.data, i, &entry); i++) {
		const char *name = NULL;

		if (GELF_R_TYPE(entry.r_info) == ARCH_IRELATIVE)
			name = indirect_name(symtab, entry.r_addend);
		else if (imports && GELF_R_SYM(entry.r_info) &&
			 gelf_getsym(dynamic.data, GELF_R_SYM(entry.r_info), &target))
			name = table_string(&dynamic, target.st_name);
		if (!name || !entry.r_offset)
			continue;
		map_set(&slots->numbers, entry.r_offset, slots->names.count);
		array_push(&slots->names, name);
	}
}

/*
 * Not every linker states the size of an entry, so each starts where a known slot is read.
 * What lies between entries, such as the way into the dynamic linker, is named PLT_REST.
 */
static void add_stubs(struct symtab *symtab, Elf *elf, const struct slots *slots,
		      const char *section)
{
	struct table code;
	size_t longest, limit = 0;

	if (!open_table(&code, elf, elf_section(elf, section)) || !code.data->d_buf)
		return;
	longest = code.header.sh_entsize ?: PLT_ENTRY_SIZE;
	for (size_t at = 0; at < code.data->d_size; at += PLT_ALIGNMENT) {
		struct symbol stub = { .range.start = code.header.sh_addr + at,
				       .sized = true,
				       .stub = true };
		uint32_t number = map_get(&slots->numbers,
					  arch_plt_slot((uint8_t *)code.data->d_buf + at,
							code.data->d_size - at, stub.range.start));

		if (number || at >= limit) {
			stub.name = slots->names.items[number];
			limit = number ? at + longest : SIZE_MAX;
			array_push(&symtab->all, stub);
		}
		symtab->all.items[symtab->all.count - 1].range.end = stub.range.start +
								     PLT_ALIGNMENT;
	}
}

static void add_plt(struct symtab *symtab, Elf *elf)
{
	struct slots slots = { 0 };

	array_push(&slots.names, PLT_REST);
	add_slots(&slots, symtab, elf, ".rela.plt");
	add_slots(&slots, symtab, elf, ".rela.dyn");
	add_stubs(symtab, elf, &slots, ".plt");
	add_stubs(symtab, elf, &slots, ".plt.sec");
	add_stubs(symtab, elf, &slots, ".plt.got");
	add_stubs(symtab, elf, &slots, ".iplt");
	map_free(&slots.numbers);
	array_free(&slots.names);
}

const struct symtab *symtab_of(struct binary *binary)
{
	struct symtab *symtab = binary->symtab;

	if (symtab)
		return symtab;
	symtab = binary->symtab = xcalloc(1, sizeof(*symtab));
	add_table(symtab, binary->elf, ".dynsym");
	add_table(symtab,
		  elf_section(binary->elf, ".symtab") ? binary->elf : binary_debug_file(binary),
		  ".symtab");
	if (!binary->debug.separate.elf && !elf_section(binary->elf, ".symtab"))
		golang_add_symbols(symtab, binary->elf);
	if (binary->header.e_machine == ARCH_MACHINE)
		add_plt(symtab, binary->elf);
	array_sort(&symtab->all, compare_symbols);
	choose_best(symtab);
	return symtab;
}

void symtab_free(struct symtab *symtab)
{
	if (!symtab)
		return;
	array_free(&symtab->all);
	array_free(&symtab->best);
	free(symtab);
}

const struct symbol *symtab_find(struct binary *binary, uint64_t address)
{
	return addr_range_find(&symtab_of(binary)->best, address);
}
