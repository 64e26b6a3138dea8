// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the instructions that source lines and inlined calls start at.
 *
 * A line starts at its first own instruction after the line table has marked it as a statement.
 * Either half alone would show lines that did not run: the compiler moves instructions ahead of the
 * tests that guard them, and it leaves the mark of a statement with no code where other paths join.
 */
#include "symbols/kernel/places.h"

#include <dwarf.h>
#include <fnmatch.h>

#include "base/alloc.h"

#define for_each_compile_unit(unit, at, die) \
	for (Dwarf_CU *at = NULL;            \
	     !dwarf_get_units((unit)->file.dwarf, at, &at, NULL, NULL, die, NULL);)

#define for_each_child(parent, die) \
	for (int done = dwarf_child(parent, die); !done; done = dwarf_siblingof(die, die))

struct definition {
	const char *name;
	int line;
};

struct statement {
	struct place place;
	int column;
	size_t row; /* in the line table */
};

/* What one compile unit has from one source file. Statements are in the order of their addresses. */
struct source_file {
	Dwarf_Lines *rows;
	ARRAY(struct definition) functions;
	ARRAY(struct statement) statements;
};

static bool defines_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration) &&
	       dwarf_diename(die);
}

static bool is_same_file(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

/* The one that starts last before the line. A macro may define several on one line. */
static const char *function_at(const struct source_file *source, int line, const char *preferred)
{
	struct definition best = { preferred };

	for (size_t i = 0; i < source->functions.count; i++) {
		const struct definition *other = &source->functions.items[i];

		if (other->line <= line &&
		    (other->line > best.line ||
		     (other->line == best.line && !strcmp(other->name, preferred))))
			best = *other;
	}
	return best.name;
}

static void read_source_file(struct source_file *source, Dwarf_Die *compile_unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(compile_unit, DW_AT_comp_dir, &attribute));
	size_t count = 0;
	Dwarf_Die die;
	int line;

	for_each_child(compile_unit, &die) if (defines_function(&die) &&
					       is_same_file(source_decl_file(&die), file) &&
					       !dwarf_decl_line(&die, &line))
		array_push(&source->functions, (struct definition){ dwarf_diename(&die), line });
	dwarf_getsrclines(compile_unit, &source->rows, &count);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(source->rows, i);
		bool starts, ends;
		Dwarf_Addr address;
		int column;

		if (!dwarf_linebeginstatement(row, &starts) && !dwarf_lineendsequence(row, &ends) &&
		    !dwarf_lineaddr(row, &address) && !dwarf_lineno(row, &line) &&
		    !dwarf_linecol(row, &column) && starts && !ends && line &&
		    is_same_file(dwarf_linesrc(row, NULL, NULL), file))
			array_push(&source->statements,
				   (struct statement){
					   { address, NULL, file, folder, line }, column, i });
	}
}

static void source_file_free(struct source_file *source)
{
	array_free(&source->functions);
	array_free(&source->statements);
}

/* The instruction may also be that of a function which the line calls, and which is inlined. */
static bool is_code_of(struct debug_unit *unit, uint64_t address, const struct place *place)
{
	struct source_level levels[SOURCE_MAX_LEVELS];
	size_t count = source_find_in(&unit->source, unit->file.dwarf, address, levels);

	while (count--)
		if (levels[count].line == place->line &&
		    is_same_file(levels[count].file, place->file))
			return true;
	return false;
}

/* Moves @place to the statement's first own instruction. False if the next statement comes first. */
static bool find_start(struct debug_unit *unit, const struct source_file *source, size_t index,
		       struct place *place)
{
	const struct statement *statement = &source->statements.items[index], *next = statement;
	const struct statement *end = source->statements.items + source->statements.count;
	Dwarf_Line *row;
	bool ends;

	*place = statement->place;
	while (next < end && next->place.address == place->address)
		next++;
	for (size_t i = statement->row; (row = dwarf_onesrcline(source->rows, i)); i++) {
		if (dwarf_lineendsequence(row, &ends) || ends ||
		    dwarf_lineaddr(row, &place->address) ||
		    (next < end && place->address >= next->place.address))
			break;
		if (is_code_of(unit, place->address, place))
			return true;
	}
	return false;
}

static void add_place(const struct debug_unit *unit, struct place place, place_array *places)
{
	place.address += unit->file.bias;
	array_push(places, place);
}

/* On arm64 a function's DWARF may start only after the room that it leaves for ftrace. */
static bool find_function(struct debug_unit *unit, struct addr_range symbol,
			  Dwarf_Die *compile_unit, Dwarf_Die *function)
{
	return source_function(&unit->source, unit->file.dwarf, symbol.end - 1 - unit->file.bias,
			       compile_unit, function) &&
	       dwarf_diename(function);
}

/* The symbol's first statement is the function's opening, which its entry stands for. */
static void add_lines(struct debug_unit *unit, struct addr_range symbol, place_array *places)
{
	const uint64_t start = symbol.start - unit->file.bias;
	struct source_file source = { 0 };
	Dwarf_Die compile_unit, function;
	uint32_t previous = 0;
	bool opened = false;
	struct place place;

	if (!find_function(unit, symbol, &compile_unit, &function))
		return;
	read_source_file(&source, &compile_unit, source_decl_file(&function));
	for (size_t i = 0; i < source.statements.count; i++) {
		const uint64_t address = source.statements.items[i].place.address;

		if (dwarf_haspc(&function, address) <= 0)
			continue;
		if (!opened && address - start < symbol.end - symbol.start) {
			opened = true;
		} else if (find_start(unit, &source, i, &place) && place.line != previous) {
			place.function = function_at(&source, place.line, dwarf_diename(&function));
			if (place.address != start)
				add_place(unit, place, places);
			previous = place.line;
		}
	}
	source_file_free(&source);
}

void places_of_lines(struct debug_unit *unit, const char *name, place_array *places)
{
	struct addr_range symbol;

	for (uint32_t cursor = 0; debug_unit_next_symbol(unit, name, &cursor, &symbol);)
		add_lines(unit, symbol, places);
}

typedef void definition_visitor(Dwarf_Die *compile_unit, Dwarf_Die *function, void *context);

/* Reading every compile unit of a kernel takes seconds, so a symbol is tried first. */
static void visit_definitions(struct debug_unit *unit, const char *name, definition_visitor *visit,
			      void *context)
{
	Dwarf_Die compile_unit, die;
	bool found = false;
	struct addr_range symbol;

	for (uint32_t cursor = 0; debug_unit_next_symbol(unit, name, &cursor, &symbol);) {
		if (!find_function(unit, symbol, &compile_unit, &die) ||
		    fnmatch("*.c", source_decl_file(&die) ?: "", 0))
			continue;
		visit(&compile_unit, &die, context);
		found = true;
	}
	if (found)
		return;
	for_each_compile_unit(unit, at, &compile_unit) for_each_child(
		&compile_unit,
		&die) if (defines_function(&die) && !dwarf_hasattr(&die, DW_AT_abstract_origin) &&
			  !strcmp(dwarf_diename(&die), name)) visit(&compile_unit, &die, context);
}

struct query {
	struct debug_unit *unit;
	const char *function;
	uint32_t line;
	place_array *places;
	struct line_search result;
};

static void note_neighbour(struct query *query, uint32_t line)
{
	struct line_search *result = &query->result;

	if (line < query->line)
		result->before = MAX(result->before, line);
	else if (!result->after || line < result->after)
		result->after = line;
}

/* A line may have several statements. The others are copies of the first only if their column is its. */
static void add_line(Dwarf_Die *compile_unit, Dwarf_Die *function, void *context)
{
	struct source_file source = { 0 };
	struct query *query = context;
	uint32_t previous = 0;
	struct place place;
	int column = -1;

	query->result.file = source_decl_file(function);
	read_source_file(&source, compile_unit, query->result.file);
	for (size_t i = 0; i < source.statements.count; i++) {
		const struct statement *statement = &source.statements.items[i];
		const uint32_t line = statement->place.line;

		if (strcmp(function_at(&source, line, query->function), query->function)) {
			previous = 0;
			continue;
		}
		if (!find_start(query->unit, &source, i, &place))
			continue;
		if (line != query->line) {
			note_neighbour(query, line);
		} else if (line != previous && (column < 0 || column == statement->column)) {
			column = statement->column;
			place.function = query->function;
			add_place(query->unit, place, query->places);
		}
		previous = line;
	}
	source_file_free(&source);
}

struct line_search places_of_line(struct debug_unit *unit, const char *function, uint32_t line,
				  place_array *places)
{
	struct query query = { unit, function, line, places };

	visit_definitions(unit, function, add_line, &query);
	return query.result;
}

static int add_inlined_call(Dwarf_Die *call, void *context)
{
	struct query *query = context;
	struct debug_unit *unit = query->unit;
	Dwarf_Die compile_unit, caller;
	Dwarf_Addr start, base, end;

	if ((!dwarf_entrypc(call, &start) || dwarf_ranges(call, 0, &base, &start, &end) > 0) &&
	    source_function(&unit->source, unit->file.dwarf, start, &compile_unit, &caller))
		add_place(unit,
			  (struct place){ start, query->function,
					  .caller = dwarf_diename(&caller) ?: "[unknown]" },
			  query->places);
	return DWARF_CB_OK;
}

static void add_inlined(Dwarf_Die *compile_unit UNUSED, Dwarf_Die *function, void *query)
{
	dwarf_func_inline_instances(function, add_inlined_call, query);
}

void places_of_inlined(struct debug_unit *unit, const char *function, place_array *places)
{
	visit_definitions(unit, function, add_inlined,
			  &(struct query){ unit, function, 0, places });
}

static bool path_ends_with(const char *path, const char *glob)
{
	while (path && fnmatch(glob, path, FNM_PATHNAME)) {
		path = strchr(path, '/');
		path += !!path;
	}
	return path;
}

static void add_functions(Dwarf_Die *compile_unit, const char *glob, string_array *names)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die;

	for_each_child(compile_unit, &die) if (defines_function(&die) &&
					       dwarf_ranges(&die, 0, &base, &start, &end) > 0 &&
					       path_ends_with(source_decl_file(&die), glob))
		array_push(names, xstrdup(dwarf_diename(&die)));
}

/* A file that is only included has no compile unit, and then all of them must be read. */
void functions_of_file(struct debug_unit *unit, const char *glob, string_array *names)
{
	const size_t before = names->count;
	Dwarf_Die compile_unit;

	for_each_compile_unit(unit, at,
			      &compile_unit) if (path_ends_with(dwarf_diename(&compile_unit), glob))
		add_functions(&compile_unit, glob, names);
	if (names->count == before)
		for_each_compile_unit(unit, at, &compile_unit)
			add_functions(&compile_unit, glob, names);
}
