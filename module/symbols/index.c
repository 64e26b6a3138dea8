// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the index of the kernel's or a module's functions. No exported function turns a name into an
 * address, but sprint_symbol() does the reverse and tells where the symbol ends. So the kernel's text
 * is walked symbol by symbol, once. That works at load time, with no reader to help, and whatever
 * kptr_restrict says.
 */
#include <linux/glob.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/tracepoint.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "symbols/index.h"
#include "uapi/ktrail.h"

struct builder {
	struct kt_symbols *symbols;
	size_t all_room, names_room, extents_room; /* bytes */
	struct kt_location location;
	int err; /* of adding a tracepoint */
};

/* Parses "name+0xoffset/0xsize [module]". */
bool kt_symbols_locate(unsigned long address, struct kt_location *location)
{
	char *at;

	sprint_symbol(location->name, address);
	at = strchr(location->name, '+');
	if (!at)
		return false;
	*at++ = '\0';
	location->offset = simple_strtoul(at, &at, 16);
	location->size = simple_strtoul(at + 1, &at, 16);
	location->module = *at ? at + strlen(" [") : at;
	*strchrnul(at, ']') = '\0';
	return true;
}

bool kt_name_is_among(const char *name, const char *const *globs)
{
	while (*globs && !glob_match(*globs, name))
		globs++;
	return *globs;
}

/* Moves @used bytes to a buffer of @size, or returns NULL and leaves them be. */
static void *resize(void *old, size_t used, size_t size)
{
	void *moved = kvmalloc(size, GFP_KERNEL);

	if (moved && old) {
		memcpy(moved, old, used);
		kvfree(old);
	}
	return moved;
}

static void *make_room(void *buffer, size_t *room, size_t used, size_t more)
{
	if (used + more <= *room)
		return buffer;
	*room = max(2 * (used + more), PAGE_SIZE);
	return resize(buffer, used, *room);
}

/* Padding, type hashes and the cold halves of functions are never called. */
static bool is_entry_point(const char *name)
{
	return *name && !str_has_prefix(name, "__pfx_") && !str_has_prefix(name, "__cfi_") &&
	       !strstr(name, ".cold");
}

static int add_name(struct builder *builder, const char *name)
{
	struct kt_symbols *symbols = builder->symbols;
	const size_t size = strlen(name) + 1;
	char *names = make_room(symbols->names, &builder->names_room, symbols->names_size, size);

	if (!names)
		return -ENOMEM;
	symbols->names = names;
	memcpy(names + symbols->names_size, name, size);
	symbols->names_size += size;
	cond_resched();
	return 0;
}

static int add(struct builder *builder, const char *name, struct kt_symbol symbol)
{
	struct kt_symbols *symbols = builder->symbols;
	void *buffer;

	buffer = make_room(symbols->all, &builder->all_room, symbols->count * sizeof(*symbols->all),
			   sizeof(*symbols->all));
	if (!buffer)
		return -ENOMEM;
	symbols->all = buffer;
	symbol.name = symbols->names_size;
	symbols->all[symbols->count++] = symbol;
	return add_name(builder, name);
}

static int add_function(struct builder *builder, const char *name, unsigned long address)
{
	if (!is_entry_point(name))
		return 0;
	return add(builder, name, (struct kt_symbol){ .site = kt_arch_site(address) });
}

static void add_tracepoint(struct tracepoint *tracepoint, void *data)
{
	const struct kt_symbol symbol = { .site = (unsigned long)tracepoint, .tracepoint = true };
	struct builder *builder = data;
	char *name = builder->location.name;

	snprintf(name, KSYM_NAME_LEN, KTRAIL_TRACEPOINT_PREFIX "%s", tracepoint->name);
	builder->err = builder->err ?: add(builder, name, symbol);
}

static int add_tracepoints(struct builder *builder, const struct module *module)
{
	unsigned int i;

	if (!module)
		for_each_kernel_tracepoint(add_tracepoint, builder);
	for (i = 0; module && i < module->num_tracepoints; i++)
		add_tracepoint(tracepoint_ptr_deref(module->tracepoints_ptrs + i), builder);
	return builder->err;
}

static bool locate_text(unsigned long address, struct kt_location *location)
{
	return kt_arch_is_code(address) && kt_symbols_locate(address, location) && location->size &&
	       !*location->module && strcmp(location->name, "_etext");
}

/* Saves half of the lookups. Only what looks like a compiled function is surely padded. */
static unsigned long padding(unsigned long address)
{
	return kt_arch_site(address) ? KT_ARCH_PADDING : 0;
}

static int add_extent(struct builder *builder, unsigned long address)
{
	const struct kt_location *location = &builder->location;
	struct kt_symbols *symbols = builder->symbols;
	struct kt_extent *extents = make_room(symbols->extents, &builder->extents_room,
					      symbols->extent_count * sizeof(*extents),
					      sizeof(*extents));

	if (!extents)
		return -ENOMEM;
	symbols->extents = extents;
	extents[symbols->extent_count++] =
		(struct kt_extent){ address - KT_TEXT_BASE, location->size, symbols->names_size };
	return is_entry_point(location->name) ? add_function(builder, location->name, address) :
						add_name(builder, location->name);
}

/* Outwards from a function that is known to be in the text. */
static int add_kernel(struct builder *builder)
{
	const unsigned long known = KT_TEXT_BASE;
	struct kt_location *location = &builder->location;
	unsigned long at;
	int err = 0;

	for (at = known; !err && locate_text(at, location); at += location->size + padding(at)) {
		at -= location->offset;
		err = add_extent(builder, at);
	}
	for (at = known; !err && locate_text(at -= padding(at) + 1, location);) {
		at -= location->offset;
		err = add_extent(builder, at);
	}
	return err;
}

static int add_module(struct builder *builder, const struct module *module, bool with_init)
{
	const struct mod_kallsyms *table = kt_module_symbols(module, with_init);
	unsigned int i;
	int err = 0;

	for (i = 1; i < table->num_symtab && !err; i++) {
		const Elf_Sym *symbol = &table->symtab[i];

		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
			err = add_function(builder, table->strtab + symbol->st_name,
					   symbol->st_value);
	}
	return err;
}

/* Has ftrace confirm the sites, by putting them in the filter of an ops that is never used. */
static int confirm(struct ftrace_ops *ops, struct kt_symbol *symbols, unsigned int count,
		   unsigned long *sites)
{
	unsigned int i, found = 0;
	int err;

	for (i = 0; i < count; i++) {
		if (symbols[i].site)
			sites[found++] = symbols[i].site;
	}
	err = found ? kt_ftrace_check_sites(ops, sites, found) : 0;
	if (err != -EINVAL)
		return err;
	if (count == 1) {
		symbols->site = 0;
		return 0;
	}
	return confirm(ops, symbols, count / 2, sites) ?:
		       confirm(ops, symbols + count / 2, count - count / 2, sites);
}

static int confirm_all(struct kt_symbols *symbols)
{
	const unsigned int batch = 512;
	unsigned long *sites = kmalloc_array(batch, sizeof(*sites), GFP_KERNEL);
	struct ftrace_ops *ops = kzalloc(sizeof(*ops), GFP_KERNEL);
	int err = sites && ops ? 0 : -ENOMEM;
	unsigned int i;

	for (i = 0; i < symbols->count && !err; i += batch)
		err = confirm(ops, symbols->all + i, min(batch, symbols->count - i), sites);
	if (ops)
		ftrace_free_filter(ops);
	kfree(ops);
	kfree(sites);
	return err;
}

static u32 *bucket_of(const struct kt_symbols *symbols, const char *name)
{
	const u32 hash = full_name_hash(NULL, name, strchrnul(name, '.') - name);

	return &symbols->buckets[hash & symbols->bucket_mask];
}

/* Where to look for symbols with the stem of @name, in the form of kt_symbol.next. */
u32 kt_symbols_bucket(const struct kt_symbols *symbols, const char *name)
{
	return *bucket_of(symbols, name);
}

/* The first of exactly that name that can be hooked, or NULL. */
const struct kt_symbol *kt_symbols_find(const struct kt_symbols *symbols, const char *name)
{
	u32 at;

	for (at = kt_symbols_bucket(symbols, name); at; at = symbols->all[at - 1].next) {
		const struct kt_symbol *symbol = &symbols->all[at - 1];

		if (symbol->site && !strcmp(kt_symbol_name(symbols, symbol), name))
			return symbol;
	}
	return NULL;
}

static int finish(struct kt_symbols *symbols)
{
	const size_t all_size = symbols->count * sizeof(*symbols->all);
	const size_t extents_size = symbols->extent_count * sizeof(*symbols->extents);
	const u32 buckets = roundup_pow_of_two(symbols->count / 2 + 1);
	u32 i;

	/* Give back the room to grow. */
	if (symbols->count) {
		symbols->all = resize(symbols->all, all_size, all_size) ?: symbols->all;
		symbols->names = resize(symbols->names, symbols->names_size, symbols->names_size) ?:
					 symbols->names;
	}
	if (extents_size)
		symbols->extents = resize(symbols->extents, extents_size, extents_size) ?:
					   symbols->extents;
	symbols->buckets = kvcalloc(buckets, sizeof(*symbols->buckets), GFP_KERNEL);
	if (!symbols->buckets)
		return -ENOMEM;
	symbols->bucket_mask = buckets - 1;
	for (i = symbols->count; i--;) {
		u32 *bucket = bucket_of(symbols, kt_symbol_name(symbols, &symbols->all[i]));

		symbols->all[i].next = *bucket;
		*bucket = i + 1;
	}
	return 0;
}

int kt_symbols_build(struct kt_symbols *symbols, const struct module *module, bool with_init)
{
	struct builder *builder = kzalloc(sizeof(*builder), GFP_KERNEL);
	int err;

	if (!builder)
		return -ENOMEM;
	builder->symbols = symbols;
	err = module ? add_module(builder, module, with_init) : add_kernel(builder);
	err = err ?: confirm_all(symbols) ?: add_tracepoints(builder, module) ?: finish(symbols);
	if (err)
		kt_symbols_free(symbols);
	kfree(builder);
	return err;
}

void kt_symbols_free(struct kt_symbols *symbols)
{
	kvfree(symbols->all);
	kvfree(symbols->names);
	kvfree(symbols->buckets);
	kvfree(symbols->extents);
	*symbols = (struct kt_symbols){};
}
