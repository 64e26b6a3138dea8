// SPDX-License-Identifier: GPL-2.0
/* Asks the running kernel for its flags and variables, and knows which integers hold which flags. */
#include "values/facts.h"

#include "base/alloc.h"
#include "os/kernel.h"

#define SET(name) (1U << KTRAIL_FLAGS_##name)
#define OPEN (SET(ACCESS_MODE) | SET(OPEN))

/* The parameters of syscalls, and the members of structs, whose types do not tell. */
static const struct holder {
	const char *owner;
	const char *name;
	unsigned int sets;
} holders[] = {
	{ "open", "flags", OPEN },
	{ "openat", "flags", OPEN },
	{ "open_by_handle_at", "flags", OPEN },
	{ "mq_open", "oflag", OPEN },
	{ "open_how", "flags", OPEN },
	{ "file", "f_flags", OPEN },
	{ "dup3", "flags", SET(OPEN) },
	{ "pipe2", "flags", SET(OPEN) },
	{ "execveat", "flags", SET(PATH) },
	{ "faccessat2", "flags", SET(PATH) | SET(ACCESS) },
	{ "fchmodat2", "flags", SET(PATH) },
	{ "fchownat", "flag", SET(PATH) },
	{ "linkat", "flags", SET(PATH) },
	{ "mount_setattr", "flags", SET(PATH) },
	{ "name_to_handle_at", "flag", SET(PATH) },
	{ "newfstatat", "flag", SET(PATH) },
	{ "statx", "flags", SET(PATH) },
	{ "unlinkat", "flag", SET(UNLINK) },
	{ "utimensat", "flags", SET(PATH) },
	{ "mmap", "prot", SET(PROTECTION) },
	{ "mmap", "flags", SET(MAPPING) },
	{ "mprotect", "prot", SET(PROTECTION) },
	{ "pkey_mprotect", "prot", SET(PROTECTION) },
	{ "clone", "clone_flags", SET(CLONE) | SET(EXIT_SIGNAL) },
	{ "clone_args", "flags", SET(CLONE) },
	{ "kernel_clone_args", "flags", SET(CLONE) },
	{ "setns", "flags", SET(CLONE) },
	{ "unshare", "unshare_flags", SET(CLONE) },
	{ "bio", "bi_opf", SET(REQUEST) },
	{ "request", "cmd_flags", SET(REQUEST) },
};

static bool names_directory(const char *name)
{
	static const char *const names[] = { "dfd",	 "olddfd", "newdfd",
					     "from_dfd", "to_dfd", "mountdirfd" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (*name == *names[i] && !strcmp(name, names[i]))
			return true;
	return false;
}

unsigned int flag_sets_of(struct type type, const char *owner, const char *name)
{
	static const char *const types[] = { "gfp_t", "blk_opf_t", "fmode_t", NULL };
	static const unsigned int sets[] = { SET(GFP), SET(REQUEST), SET(FILE_MODE) };
	const int index = type_called_one_of(type, types);

	if (index >= 0)
		return sets[index];
	if (names_directory(name) && type_is_signed(type))
		return SET(DIRECTORY);
	for (size_t i = 0; owner && i < ARRAY_SIZE(holders); i++)
		if (!strcmp(holders[i].owner, owner) && !strcmp(holders[i].name, name))
			return holders[i].sets;
	return 0;
}

const flag_array *facts_flags(struct facts *facts)
{
	if (!facts->flags_sought && facts->source.find_flags)
		facts->source.find_flags(facts->source.context, &facts->flags);
	facts->flags_sought = true;
	return &facts->flags;
}

bool facts_flag_value(struct facts *facts, const char *name, uint64_t *value)
{
	const flag_array *flags = facts_flags(facts);

	for (size_t i = 0; i < flags->count; i++) {
		if (!strcmp(flags->items[i].name, name)) {
			*value = flags->items[i].value;
			return true;
		}
	}
	return false;
}

static void free_variable(struct variable *variable)
{
	free(variable->where);
	free(variable->name);
	free(variable->module);
	free(variable);
}

void facts_forget_modules(struct facts *facts)
{
	size_t kept = 0;

	for (size_t i = 0; i < facts->variables.count; i++) {
		if (strcmp(facts->variables.items[i]->where, "vmlinux"))
			free_variable(facts->variables.items[i]);
		else
			facts->variables.items[kept++] = facts->variables.items[i];
	}
	facts->variables.count = kept;
}

void facts_release(struct facts *facts)
{
	for (size_t i = 0; i < facts->variables.count; i++)
		free_variable(facts->variables.items[i]);
	array_free(&facts->variables);
	array_free(&facts->flags);
}

static bool is_absent(const char *where)
{
	return *where && strcmp(where, "vmlinux") && !module_loaded(where);
}

static struct variable *search(struct facts *facts, struct library *library, const char *where,
			       const char *name)
{
	struct variable *variable;

	for (size_t i = 0; i < facts->variables.count; i++) {
		variable = facts->variables.items[i];
		if (!strcmp(variable->where, where) && !strcmp(variable->name, name))
			return variable;
	}
	variable = xcalloc(1, sizeof(*variable));
	*variable = (struct variable){ xstrdup(where), xstrdup(name) };
	array_push(&facts->variables, variable);
	if (facts->source.find_variable)
		facts->source.find_variable(facts->source.context, variable);
	if (!variable->count && is_absent(where) && library_file(library, where))
		variable->count =
			objfile_variables(library_file(library, where), name, &variable->size);
	variable->module = variable->module ?: xstrdup(where);
	return variable;
}

static struct variable *found(struct variable *variable)
{
	return variable->count ? variable : NULL;
}

/* A module that is not loaded and has no file is taken at the user's word. */
static struct variable *search_qualified(struct facts *facts, struct library *library,
					 const char *text, const char *colons)
{
	char *where = xstrndup(text, colons - text);
	struct variable *variable = search(facts, library, where, colons + 2);

	if (is_absent(where) && !library_file(library, where))
		variable->count = MAX(variable->count, 1);
	free(where);
	return found(variable);
}

struct variable *facts_variable(struct facts *facts, struct library *library, const char *module,
				const char *name)
{
	const char *colons = strstr(name, "::");
	struct variable *variable;

	if (colons)
		return search_qualified(facts, library, name, colons);
	variable = *module ? found(search(facts, library, module, name)) : NULL;
	for (size_t i = 0; !variable && i < facts->variables.count; i++)
		if (!strcmp(facts->variables.items[i]->name, name))
			variable = found(facts->variables.items[i]);
	for (size_t i = 0; !variable && i < library->modules.count; i++) {
		const struct module_types *other = library->modules.items[i];

		if (*other->module && other->file)
			variable = found(search(facts, library, other->module, name));
	}
	return variable						      ?:
		       found(search(facts, library, "vmlinux", name)) ?:
		       found(search(facts, library, "", name));
}
