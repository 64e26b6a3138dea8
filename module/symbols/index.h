/* SPDX-License-Identifier: GPL-2.0 */
/* An index of the functions in the kernel or in one module, made with exported interfaces alone. */
#ifndef KT_SYMBOLS_INDEX_H
#define KT_SYMBOLS_INDEX_H

#include <linux/kallsyms.h>
#include <linux/module.h>

struct kt_symbol {
	unsigned long site; /* as ftrace knows it, or a tracepoint's address; 0 if there is none */
	u32 name; /* offset in kt_symbols.names */
	u32 next; /* 1 + the index of the next symbol in its bucket, or 0 */
	u32 rules; /* those that hook it */
	u32 excluded; /* the rules that leave out its calls, and all beneath them */
	u32 callees; /* the rules whose graphs record it beneath their targets */
	u32 observers; /* the rules that see its calls in every task */
	u32 callbacks; /* the rules that may come to, since work may be handed off to it */
	u32 label; /* 0 until it is first hooked */
	u8 role; /* enum kt_role */
	bool role_known;
	bool tracepoint;
	bool attached; /* to the tracepoint */
};

/* A piece of the kernel's text. The reader of a crash dump names addresses by these. */
struct kt_extent {
	s32 start; /* from KT_TEXT_BASE */
	u32 size;
	u32 name; /* offset in kt_symbols.names */
};

#define KT_TEXT_BASE ((unsigned long)sprint_symbol)

struct kt_symbols {
	struct kt_symbol *all;
	char *names;
	u32 *buckets; /* by stem: the name without the compiler's ".isra.0" and the like */
	u32 count;
	u32 names_size;
	u32 bucket_mask;
	u32 extent_count;
	struct kt_extent *extents; /* only the kernel's, in no order */
};

/* The symbol that covers an address. */
struct kt_location {
	char name[KSYM_SYMBOL_LEN];
	const char *module; /* "" for the kernel itself */
	unsigned long offset;
	unsigned long size;
};

/* @module is NULL for the kernel itself, and must neither finish loading nor go meanwhile. */
int kt_symbols_build(struct kt_symbols *symbols, const struct module *module, bool with_init);
void kt_symbols_free(struct kt_symbols *symbols);
u32 kt_symbols_bucket(const struct kt_symbols *symbols, const char *name);
const struct kt_symbol *kt_symbols_find(const struct kt_symbols *symbols, const char *name);
bool kt_symbols_locate(unsigned long address, struct kt_location *location);

/* @globs ends with NULL. */
bool kt_name_is_among(const char *name, const char *const *globs);

static inline const char *kt_symbol_name(const struct kt_symbols *symbols,
					 const struct kt_symbol *symbol)
{
	return symbols->names + symbol->name;
}

static inline void kt_symbol_deselect(struct kt_symbol *symbol, u32 rules)
{
	symbol->rules &= ~rules;
	symbol->excluded &= ~rules;
	symbol->callees &= ~rules;
	symbol->observers &= ~rules;
	symbol->callbacks &= ~rules;
}

static inline const struct mod_kallsyms *kt_module_symbols(const struct module *module,
							   bool with_init)
{
	return with_init ? rcu_dereference_raw(module->kallsyms) : &module->core_kallsyms;
}

static inline bool kt_module_covers(const struct module *module, unsigned long address,
				    bool init_only)
{
	return init_only ? within_module_init(address, module) : within_module(address, module);
}

#endif
