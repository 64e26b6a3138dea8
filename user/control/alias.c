// SPDX-License-Identifier: GPL-2.0
/* Finds a function's aliases, the other symbols at its address, in /proc/kallsyms. */
#include "control/alias.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "os/kallsyms.h"
#include "os/kernel.h"

/* Queries by key. Those that share a key are chained; ids are indexes plus one. */
struct index {
	struct map first;
	uint32_t *next;
};

static void index_add(struct index *index, uint64_t key, size_t query)
{
	index->next[query] = map_get(&index->first, key);
	map_set(&index->first, key, query + 1);
}

bool alias_is_function(const struct alias_query *query)
{
	return kallsyms_is_code(query->type);
}

static const char *module_of(const struct kallsym *symbol)
{
	return *symbol->module ? symbol->module : "vmlinux";
}

static void note_address(struct alias_query *query, const struct kallsym *symbol)
{
	const char *name = target_pattern(query->target);
	size_t length = strlen(module_of(symbol));

	if (strcmp(name, symbol->name) || alias_is_function(query))
		return;
	if (name != query->target && ((size_t)(name - query->target) != length + 1 ||
				      strncmp(query->target, module_of(symbol), length)))
		return;
	query->type = symbol->type;
	query->own = !strcmp(module_of(symbol), KTRAIL_MODULE);
	query->address = symbol->address;
}

static void note_other(struct alias_query *query, const struct kallsym *symbol)
{
	if (strcmp(target_pattern(query->target), symbol->name))
		array_push(&query->others, xasprintf("%s:%s", module_of(symbol), symbol->name));
}

void aliases_find(const char *kallsyms, struct alias_query *queries, size_t count)
{
	FILE *file = fopen(kallsyms, "re");
	struct index index = { 0 };
	struct kallsym symbol;
	char line[KALLSYMS_LINE_SIZE];

	if (!file)
		return;
	index.next = xcalloc(count, sizeof(*index.next));
	for (size_t i = 0; i < count; i++)
		index_add(&index, hash_string(0, target_pattern(queries[i].target)), i);
	while (kallsyms_read(file, line, &symbol))
		for (uint32_t id = map_get(&index.first, hash_string(0, symbol.name)); id;
		     id = index.next[id - 1])
			note_address(&queries[id - 1], &symbol);

	map_free(&index.first);
	index.first = (struct map){ 0 };
	for (size_t i = 0; i < count; i++)
		if (alias_is_function(&queries[i]) && queries[i].address)
			index_add(&index, queries[i].address, i);
	rewind(file);
	while (index.first.count && kallsyms_read(file, line, &symbol))
		for (uint32_t id = map_get(&index.first, symbol.address); id;
		     id = index.next[id - 1])
			note_other(&queries[id - 1], &symbol);
	map_free(&index.first);
	free(index.next);
	fclose(file);
}
