// SPDX-License-Identifier: GPL-2.0
/* Reads types and function names from the file of a module or a kernel, or from its debug file. */
#include "types/objfile.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/output.h"
#include "elf/debug_search.h"
#include "elf/file.h"
#include "elf/kernel_dwarf.h"
#include "os/kernel.h"

/* A debug file has no .modinfo, so it goes by its own name. */
static char *module_name(Elf *elf, const char *path)
{
	const char *base = basename(path);
	GElf_Ehdr header;
	char *name;

	if (!gelf_getehdr(elf, &header) || header.e_type != ET_REL)
		return xstrdup("");
	name = elf_module_info(elf, "name=") ?: xstrndup(base, strcspn(base, "."));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

struct objfile *objfile_open(const char *path, const char **why)
{
	struct objfile *file = xcalloc(1, sizeof(*file));
	struct stat status;

	elf_version(EV_CURRENT);
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	*why = file->fd < 0 ? strerror(errno) : "it is no module, kernel or debug file";
	if (file->fd >= 0 && !fstat(file->fd, &status) && S_ISREG(status.st_mode))
		file->elf = dwelf_elf_begin(file->fd);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
		objfile_close(file);
		return NULL;
	}
	file->path = xstrdup(path);
	file->module = module_name(file->elf, path);
	return file;
}

void objfile_close(struct objfile *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	free(file->path);
	free(file->module);
	free(file);
}

static bool is_another_build(const struct objfile *file)
{
	struct buffer notes = { 0 };
	struct build_id own = build_id_of(file->elf);
	struct build_id running = build_id_running(file->module, &notes);
	bool differs = own.size && notes.length && !build_id_equal(own, running);

	buffer_free(&notes);
	return differs;
}

const char *objfile_misfit(const struct objfile *file)
{
	char *release = elf_module_info(file->elf, "vermagic=");
	bool foreign = release && strcmp(release, kernel_release());

	free(release);
	if (foreign)
		return "it was built for another kernel";
	if (!is_another_build(file))
		return NULL;
	return *file->module ? OBJFILE_OTHER_BUILD : "it is not the kernel that is running";
}

/* Before version 1.4, libbpf takes split BTF only from a file. */
static struct btf *parse_split(const Elf_Data *data, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	struct btf *btf = NULL;
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (!write_fully(fd, data->d_buf, data->d_size))
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

static struct typeset *from_btf(const struct objfile *file, struct typeset *kernel)
{
	Elf_Data *data = elf_section_data(file->elf, ".BTF");
	Elf_Data *outline = elf_section_data(file->elf, ".BTF.base");
	struct typeset *set;
	struct btf *base;

	if (!data)
		return NULL;
	if (!*file->module)
		return typeset_new(btf__new(data->d_buf, data->d_size), NULL);
	if (!outline)
		return kernel ? typeset_new(parse_split(data, kernel->btf), kernel) : NULL;
	base = btf__new(outline->d_buf, outline->d_size);
	set = base ? typeset_new(parse_split(data, base), kernel) : NULL;
	if (set)
		set->own_base = base;
	else
		btf__free(base);
	return set;
}

static struct typeset *from_dwarf(const struct objfile *file, struct typeset *kernel)
{
	struct debug_search search = { build_id_of(file->elf), .root = -1, .needs_dwarf = true };
	struct kernel_dwarf opened;
	struct btf *btf;

	if (!elf_section(file->elf, ".debug_info"))
		debug_search_build_id(&search);
	kernel_dwarf_open(&opened, file->module, search.found.path ?: file->path);
	btf = opened.dwarf ? dwarf_to_btf(opened.dwarf) : NULL;
	kernel_dwarf_close(&opened);
	found_file_release(&search.found);
	return typeset_new(btf, kernel);
}

/* Split BTF on another base than its own parses, but its names come out garbled. */
static bool describes(struct typeset *set, const struct objfile *file)
{
	match_array functions = { 0 };
	bool found = false;

	objfile_functions(file, &functions);
	for (size_t i = 0; i < functions.count && !found; i++)
		found = typeset_find(set, functions.items[i].name, BTF_KIND_FUNC, 0);
	match_array_free(&functions);
	return found;
}

struct typeset *objfile_types(const struct objfile *file, struct typeset *kernel)
{
	struct typeset *set = from_btf(file, kernel);

	if (set && (!*file->module || describes(set, file)))
		return set;
	typeset_free(set);
	return from_dwarf(file, kernel);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct match *)a)->name, ((const struct match *)b)->name);
}

static bool is_entry(const GElf_Sym *symbol, const char *name)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF && name &&
	       !strstr(name, ".cold") && strncmp(name, "__pfx_", 6) && strncmp(name, "__cfi_", 6);
}

static Elf_Data *symbols_of(const struct objfile *file, GElf_Shdr *header)
{
	Elf_Scn *section = elf_section(file->elf, ".symtab");

	return gelf_getshdr(section, header) ? elf_getdata(section, NULL) : NULL;
}

unsigned int objfile_variables(const struct objfile *file, const char *name, uint64_t *size)
{
	GElf_Shdr header = { 0 };
	Elf_Data *symbols = symbols_of(file, &header);
	unsigned int count = 0;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
		    strcmp(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", name))
			continue;
		*size = symbol.st_size;
		count++;
	}
	return count;
}

void objfile_functions(const struct objfile *file, match_array *functions)
{
	GElf_Shdr header = { 0 };
	Elf_Data *symbols = symbols_of(file, &header);
	size_t first = functions->count;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);

		if (is_entry(&symbol, name))
			array_push(functions, (struct match){ .name = xstrdup(name),
							      .module = xstrdup(file->module),
							      .hookable = true });
	}
	if (functions->count > first)
		qsort(functions->items + first, functions->count - first, sizeof(struct match),
		      compare_names);
}
