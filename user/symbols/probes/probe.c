// SPDX-License-Identifier: GPL-2.0
/* Finds the functions that the target u:BINARY:SYMBOL names. */
#include "symbols/probes/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/suggest.h"
#include "elf/demangle.h"
#include "elf/golang.h"
#include "elf/locate.h"

struct search {
	struct probe_sites *found;
	struct binary *binary;
	char *pattern;
	const char *version; /* or NULL */
	bool glob;
	bool go;
	struct map taken; /* addresses */
	const char *unresolved; /* an IFUNC that matched, and whose choice is not known */
};

static bool matches_text(const struct search *search, const char *text)
{
	return !strcmp(search->pattern, text) ||
	       (search->glob && !fnmatch(search->pattern, text, 0));
}

/* A name also stands for the compiler's copies, such as NAME.isra.0, and for NAME[abi:cxx11]. */
static bool matches(const struct search *search, const struct symbol *symbol, const char *readable)
{
	size_t length = strlen(search->pattern);
	char *mangled;
	bool same;

	if (search->version && strcmp(search->version, symbol->version ?: ""))
		return false;
	if (matches_text(search, readable))
		return true;
	if (!strncmp(readable, search->pattern, length))
		return !strncmp(readable + length, "[abi:", 5) ||
		       (readable[length] == '.' && !search->go &&
			!strstr(readable + length, ".part."));
	mangled = xstrndup(symbol->name, strcspn(symbol->name, "@"));
	same = search->pattern[0] == '_' && matches_text(search, mangled);
	free(mangled);
	return same;
}

/*
 * An IFUNC's symbol is code that picks a function for this processor. If ktrail has loaded the same
 * file, as it has the C library, it knows the pick. No other file's code is run to find out.
 */
static bool resolve_indirect(const struct binary *binary, const struct symbol *symbol,
			     uint64_t *address)
{
	void *library = dlopen(binary->path, RTLD_LAZY | RTLD_NOLOAD), *code;
	struct link_map *own, *holder;
	bool resolved;
	Dl_info info;
	char *name;

	if (!library)
		return false;
	name = xstrndup(symbol->name, strcspn(symbol->name, "@"));
	code = symbol->version ? dlvsym(library, name, symbol->version) : dlsym(library, name);
	resolved = code && !dlinfo(library, RTLD_DI_LINKMAP, &own) &&
		   dladdr1(code, &info, (void **)&holder, RTLD_DL_LINKMAP) && holder == own;
	if (resolved)
		*address = (uintptr_t)code - own->l_addr;
	free(name);
	dlclose(library);
	return resolved;
}

bool probe_address(const struct binary *binary, const struct symbol *symbol, uint64_t *address)
{
	*address = symbol->range.start;
	return !symbol->indirect || resolve_indirect(binary, symbol, address);
}

static void add_site(struct search *search, const struct symbol *symbol, const char *name)
{
	uint64_t address;

	if (!probe_address(search->binary, symbol, &address)) {
		search->unresolved = symbol->name;
		return;
	}
	if (!binary_bytes(search->binary, address, 1) || map_get(&search->taken, address))
		return;
	map_set(&search->taken, address, 1);
	array_push(&search->found->sites,
		   (struct probe_site){ address, xstrdup(name), symbol->label });
}

static bool is_entry(const struct symbol *symbol)
{
	return !symbol->stub && !symbol->name[symbol_hot_length(symbol->name)];
}

static void search_symbols(struct search *search)
{
	const struct symtab *symtab = symtab_of(search->binary);

	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];
		char *name;

		if (!is_entry(symbol))
			continue;
		name = symbol_demangle(symbol->name);
		if (matches(search, symbol, name))
			add_site(search, symbol, name);
		free(name);
	}
}

static void explain_absence(const struct search *search)
{
	const struct symtab *symtab = symtab_of(search->binary);
	struct suggestions suggestions = { .typed = search->pattern };
	ARRAY(char *) names = { 0 };
	bool imported = false, other_version = false;

	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];
		char *name = symbol_demangle(symbol->name);
		const char *scope = strstr(name, search->pattern);

		array_push(&names, name);
		if (!strcmp(name, search->pattern))
			*(symbol->stub ? &imported : &other_version) = true;
		else if (scope > name && scope[-1] == ':' && !strcmp(scope, search->pattern) &&
			 !suggestions.count)
			suggestions.names[suggestions.count++] = name;
		else if (is_entry(symbol) && (!i || strcmp(name, names.items[i - 1])))
			suggest_consider(&suggestions, name);
	}
	if (other_version)
		msg_hint("it has that name in another version; leave out '@%s'",
			 search->version ?: "");
	else if (imported)
		msg_hint("it calls that function in a library: name the library, as in u:libc:%s",
			 search->pattern);
	else if (suggestions.count)
		suggest_print(&suggestions, "");
	else if (!elf_section(search->binary->elf, ".symtab") &&
		 !search->binary->debug.separate.elf)
		msg_hint(
			"it is stripped, so only exported functions have names; install its debug symbols");
	else
		msg_hint("a function that the compiler inlined everywhere has no symbol");
	for (size_t i = 0; i < names.count; i++)
		free(names.items[i]);
	array_free(&names);
}

static int report_nothing(const struct search *search, const char *symbol)
{
	const char *path = search->binary->path;

	if (search->unresolved) {
		msg_error("'%s' in %s is an indirect function, whose code is chosen at run time",
			  search->unresolved, path);
		msg_hint("name the variants themselves, as with '*%s*'", search->pattern);
		return -1;
	}
	msg_error("%s has no function %s'%s'", path, search->glob ? "that matches " : "", symbol);
	explain_absence(search);
	return -1;
}

static struct binary *open_binary(const char *path)
{
	struct stat status;
	struct binary *binary;
	int fd;

	errno = 0;
	fd = open_regular(-1, path, 0, &status);
	if (fd < 0) {
		msg_error("cannot open '%s': %s", path,
			  errno ? strerror(errno) : "not a regular file");
		return NULL;
	}
	binary = binary_new(path, fd);
	if (binary_load(binary) && binary->segments.count)
		return binary;
	msg_error("'%s' is not an ELF program or library", path);
	msg_hint("for a script, name its interpreter");
	binary_free(binary);
	return NULL;
}

static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

int probe_find(struct probe_sites *found, const char *binary, const char *symbol, uint32_t pid,
	       bool quiet)
{
	struct search search = { found };
	const char *at = strchrnul(symbol, '@');
	char *path = locate_binary(binary, pid);
	int status = 0;

	search.binary = path ? open_binary(path) : NULL;
	*found = (struct probe_sites){ search.binary };
	free(path);
	if (!search.binary)
		return -1;
	search.go = golang_built(search.binary->elf);
	search.pattern = xstrndup(symbol, at - symbol);
	search.version = *at ? at + strspn(at, "@") : NULL;
	search.glob = strpbrk(search.pattern, "*?[");
	search_symbols(&search);
	array_sort(&found->sites, compare_sites);
	if (!found->sites.count && !quiet)
		status = report_nothing(&search, symbol);
	else if (search.unresolved && !search.glob && !quiet)
		msg_warning("one '%s' in %s is an indirect function, and was left out",
			    search.pattern, search.binary->path);
	free(search.pattern);
	map_free(&search.taken);
	return status;
}

void probe_sites_release(struct probe_sites *found)
{
	for (size_t i = 0; i < found->sites.count; i++)
		free(found->sites.items[i].name);
	array_free(&found->sites);
	if (found->binary)
		binary_free(found->binary);
	found->binary = NULL;
}
