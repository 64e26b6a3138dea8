// SPDX-License-Identifier: GPL-2.0
/* Follows a function's branches, into its cold part and the functions that it ends by jumping to. */
#include "symbols/probes/exits.h"

#include <string.h>

#include "base/alloc.h"
#include "elf/cfi.h"
#include "elf/symtab.h"

#define MOST_PARTS 64

struct part {
	struct disassembly text;
	bool *reached; /* by instruction */
	bool opened; /* code that no branch leads to counts as reached too */
};

struct search {
	struct exits *exits;
	uint64_t start;
	struct part parts[MOST_PARTS]; /* the function's own comes first */
	size_t count;
	ARRAY(struct code_address) waiting;
};

static struct part *part_at(struct search *search, struct code_address code)
{
	struct part *part = search->parts;

	for (; part < search->parts + search->count; part++)
		if (part->text.binary == code.binary &&
		    disassembly_covers(&part->text, code.address))
			return part;
	if (search->count == MOST_PARTS)
		return NULL;
	search->count++;
	disassembly_read(&part->text, code.binary, code.address);
	part->reached = xcalloc(part->text.code.count + 1, sizeof(*part->reached));
	return part;
}

static void miss_return(struct search *search, const struct part *part)
{
	*(part == search->parts ? &search->exits->entry_only : &search->exits->partial) = true;
}

static void add_exit(struct search *search, const struct part *part, const struct instruction *from,
		     enum exit_kind kind, struct code_address target)
{
	if (from->probeable)
		array_push(&search->exits->all,
			   (struct exit){ kind, { part->text.binary, from->range.start }, target });
	else if (kind == EXIT_RETURN)
		miss_return(search, part);
}

/* In a static program for arm64, glibc's own names for them are the ones that are found. */
static bool is_fill(const struct symbol *symbol)
{
	static const char *const names[] = { "memset",	      "memcpy",	       "memmove",
					     "__libc_memset", "__libc_memcpy", "__libc_memmove" };

	for (size_t i = 0; symbol && i < ARRAY_SIZE(names); i++)
		if (!strncmp(symbol->name, names[i], strlen(names[i])) &&
		    strcspn(symbol->name, "@") == strlen(names[i]))
			return true;
	return false;
}

static void jump_out(struct search *search, const struct part *part, const struct instruction *from)
{
	struct code_address target = { part->text.binary, from->target };
	const struct symbol *symbol = symtab_find(target.binary, target.address);
	struct exits *exits = search->exits;

	if (exits->stop_at_fills && from->flow == FLOW_JUMP && is_fill(symbol)) {
		add_exit(search, part, from, EXIT_FILL, target);
		return;
	}
	if (symbol && symbol->stub) {
		exits->partial = true;
		if (!exits->resolve ||
		    !exits->resolve(exits->context, target.binary, symbol->name, &target))
			return;
	}
	add_exit(search, part, from, EXIT_JUMP, target);
	array_push(&search->waiting, target);
}

/* A jump through a table of cases is made with the frame still there, if there is one. */
static bool has_frame(struct binary *binary, uint64_t address)
{
	struct cfi_rule rule;

	cfi_find(binary, address, &rule);
	return rule.kind == CFI_COMPLEX ||
	       (rule.kind == CFI_PLAIN &&
		(rule.base != REG_SP || rule.offset > (ARCH_LINKS ? 0 : WORD_SIZE)));
}

static void branch(struct search *search, const struct part *part, const struct instruction *from)
{
	const struct code_address target = { part->text.binary, from->target };

	if (!target.address) {
		search->exits->partial |= !has_frame(target.binary, from->range.start);
	} else if (!disassembly_covers(&part->text, target.address)) {
		jump_out(search, part, from);
	} else {
		/* Go jumps to its start before the call has been seen to begin. */
		if (part == search->parts && target.address <= search->exits->entry &&
		    target.address >= search->start &&
		    (target.address == search->exits->entry ||
		     !disassembly_at(&part->text, target.address)->probeable))
			add_exit(search, part, from, EXIT_LOOP, target);
		array_push(&search->waiting, target);
	}
}

/* A call may never return, and then anything may follow it. */
static bool is_data(const struct disassembly *text, uint64_t address)
{
	for (size_t i = 0; text->has_data && i < text->code.count; i++)
		if (text->code.items[i].data == address)
			return true;
	return false;
}

static void walk(struct search *search, struct part *part, size_t index)
{
	const struct disassembly *text = &part->text;

	for (; index < text->code.count && !part->reached[index]; index++) {
		const struct instruction *next = &text->code.items[index];

		part->reached[index] = true;
		if (next->flow == FLOW_BRANCH || next->flow == FLOW_JUMP)
			branch(search, part, next);
		else if (next->flow == FLOW_RETURN)
			add_exit(search, part, next, EXIT_RETURN, (struct code_address){ 0 });
		/* These lead to cases of a switch and to handlers of exceptions. */
		part->opened |= next->flow == FLOW_CALL ||
				(next->flow == FLOW_JUMP && !next->target);
		if (next->flow >= FLOW_JUMP ||
		    (next->flow == FLOW_CALL &&
		     (index + 1 == text->code.count || is_data(text, next->range.end))))
			return;
	}
	/* Assembly code can run on into the next function. */
	if (index == text->code.count && !part->opened)
		array_push(&search->waiting,
			   (struct code_address){ text->binary, text->range.end });
}

static void walk_waiting(struct search *search)
{
	while (search->waiting.count) {
		struct code_address code = search->waiting.items[--search->waiting.count];
		struct part *part = part_at(search, code);
		const struct instruction *first = part ? disassembly_at(&part->text, code.address) :
							 NULL;

		if (first)
			walk(search, part, first - part->text.code.items);
		else
			miss_return(search, part);
	}
}

static void walk_unreached(struct search *search, struct part *part)
{
	for (size_t i = 0; part->opened && i < part->text.code.count; i++) {
		if (part->reached[i])
			continue;
		if (!part->text.has_data)
			walk(search, part, i);
		else if (part->text.code.items[i].flow == FLOW_RETURN)
			miss_return(search, part);
	}
	walk_waiting(search);
}

void exits_find(struct exits *exits, struct code_address start)
{
	struct search search = { exits, start.address };

	exits->all.count = 0;
	exits->partial = false;
	exits->entry_only = start.binary->header.e_ident[EI_CLASS] != ELFCLASS64;
	exits->entry = disassembly_entry(&part_at(&search, start)->text, start.address);
	if (search.parts->text.code.count && !disassembly_at(&search.parts->text, start.address))
		exits->entry = 0;
	if (exits->entry && !exits->entry_only)
		array_push(&search.waiting, start);
	walk_waiting(&search);
	for (size_t i = 0; i < search.count; i++)
		walk_unreached(&search, &search.parts[i]);
	if (exits->entry_only)
		exits->all.count = 0;
	for (size_t i = 0; i < search.count; i++) {
		disassembly_release(&search.parts[i].text);
		free(search.parts[i].reached);
	}
	array_free(&search.waiting);
}
