// SPDX-License-Identifier: GPL-2.0
/* Parses a frame's line of `perf script`, and names it as stackcollapse-perf.pl does. */
#include "import/perf_line.h"

#define KERNEL_ADDRESSES 0xffff000000000000ULL
#define ANONYMOUS "(anonymous namespace)"

struct frame_line {
	struct span address;
	struct span symbol;
	struct span object; /* its base name */
};

static bool has_digit(struct span word)
{
	while (!span_empty(word) && !is_digit(*word.start))
		word.start++;
	return !span_empty(word);
}

/* "add" and "dd" are hexadecimal too. */
bool perf_is_frame(struct span line)
{
	struct span rest = span_trim(line), address = take_word(&rest);

	take_prefix(&address, "0x");
	if (!span_hex(address, &(uint64_t){ 0 }))
		return false;
	return span_ends(rest, ")") || address.end - line.start >= ADDRESS_WIDTH ||
	       (is_blank(*line.start) && has_digit(address));
}

static void drop_offset(struct span *text)
{
	struct span rest = *text;

	while (!span_empty(rest) && is_hex(rest.end[-1]))
		rest.end--;
	if (rest.end != text->end && take_suffix(&rest, "+0x"))
		*text = rest;
}

/* Both may hold parentheses: "f(int) (/a/b (deleted))". */
static struct span take_object(struct span *text)
{
	struct span object = { text->end, text->end };
	const char *at = text->end;
	int depth = 0;

	if (!span_ends(*text, ")"))
		return object;
	do {
		at--;
		depth += (*at == ')') - (*at == '(');
	} while (depth && at > text->start);
	if (depth || (at > text->start && !is_blank(at[-1])))
		return object;
	object = (struct span){ at + 1, text->end - 1 };
	*text = span_trim((struct span){ text->start, at });
	drop_offset(&object);
	take_suffix(&object, " (deleted)");
	at = span_last(object, '/');
	object.start = at ? at + 1 : object.start;
	return object;
}

static bool is_jit(struct span object)
{
	return (span_starts(object, "perf-") && span_ends(object, ".map")) ||
	       (span_starts(object, "jitted-") && span_ends(object, ".so")) ||
	       span_starts(object, "[JIT]");
}

static bool is_kernel_image(struct span object)
{
	return span_starts(object, "[kernel.") || span_starts(object, "[guest.kernel") ||
	       span_starts(object, "vmlinux");
}

static const char *module_suffix(struct span object)
{
	return span_ends(object, ".ko") ? object.end - strlen(".ko") : span_find(object, ".ko.");
}

/* Addresses may be relative to the object, so a low one proves nothing. */
static enum space space_of(const struct frame_line *frame)
{
	uint64_t address = 0;

	if (is_jit(frame->object))
		return SPACE_JIT;
	if (is_kernel_image(frame->object) || module_suffix(frame->object))
		return SPACE_KERNEL;
	span_hex(frame->address, &address);
	return address >= KERNEL_ADDRESSES && !span_is(frame->object, "[vsyscall]") ? SPACE_KERNEL :
										      SPACE_USER;
}

static void add_span(struct buffer *text, struct span span)
{
	for (const char *at = span.start; at < span.end; at++) {
		if (*at)
			buffer_putc(text, (char)(*at == ';' ? ':' : *at));
		else
			buffer_puts(text, "\\x00");
	}
}

/* Brackets keep a module's name out of its functions' labels. */
static void add_module(struct buffer *text, struct span object, enum space space)
{
	if (span_empty(object))
		return;
	if (space != SPACE_KERNEL || *object.start == '[') {
		add_span(text, object);
	} else if (is_kernel_image(object)) {
		buffer_puts(text, "[kernel.kallsyms]");
	} else {
		buffer_putc(text, '[');
		add_span(text, (struct span){ object.start, module_suffix(object) ?: object.end });
		buffer_putc(text, ']');
	}
}

static void add_unknown(struct buffer *text, const struct frame_line *frame, bool with_address)
{
	buffer_putc(text, '[');
	add_span(text, span_empty(frame->object) ? span_of("unknown") : frame->object);
	if (with_address)
		buffer_printf(text, " <%.*s>", (int)span_length(frame->address),
			      frame->address.start);
	buffer_putc(text, ']');
}

/* Where the parenthesis at the start is closed, or NULL. */
static const char *group_end(struct span text)
{
	int depth = 0;

	for (const char *at = text.start; at < text.end; at++) {
		depth += (*at == '(') - (*at == ')');
		if (!depth)
			return at + 1;
	}
	return NULL;
}

/* Not Go's "pkg.(*T).f", nor a part of a script's path, nor a remark after the name. */
static bool opens_arguments(struct span symbol, const char *at)
{
	struct span before = { symbol.start, at };

	if (*at != '(' || at == symbol.start ||
	    span_starts((struct span){ at, symbol.end }, ANONYMOUS))
		return false;
	return !(at[-1] == '.' || at[-1] == '/' || at[-1] == ' ') || span_ends(before, "operator/");
}

/* Where the first argument list outside all brackets starts, or the end. */
static const char *find_arguments(struct span symbol)
{
	int depth = 0;

	for (const char *at = symbol.start; at < symbol.end; at++) {
		struct span before = { symbol.start, at };

		if (!depth && opens_arguments(symbol, at))
			return at;
		if ((*at == '<' || *at == '>') &&
		    (span_ends(before, "operator") || span_ends(before, "operator<") ||
		     span_ends(before, "operator<=") || span_ends(before, "-")))
			continue;
		if (*at == '<' || *at == '{' || *at == '[')
			depth++;
		else if (depth && (*at == '>' || *at == '}' || *at == ']'))
			depth--;
	}
	return symbol.end;
}

/* As in "Ljava/io/File;::read", but not "LazyCompile:f /a/b.js". */
static bool is_java_class(struct span symbol)
{
	struct span rest = symbol, package;

	if (!span_starts(symbol, "L"))
		return false;
	package = take_until(&rest, '/');
	return !span_first(package, ':') && !span_first(package, ' ') &&
	       (span_first(rest, ';') || span_first(rest, ':'));
}

/* A template's name starts with its return type, which may be an expression full of calls. */
static void drop_decltype(struct span *symbol)
{
	struct span rest = *symbol;

	if (!take_prefix(&rest, "decltype"))
		return;
	skip_blanks(&rest);
	if (!span_starts(rest, "(") || !(rest.start = group_end(rest)))
		return;
	/* What is left of the type, as in "decltype (x)::type const&". */
	while (!span_empty(rest) && !is_blank(*rest.start))
		rest.start++;
	skip_blanks(&rest);
	if (span_starts(rest, "const ") || span_starts(rest, "const&") ||
	    span_starts(rest, "const*"))
		take_word(&rest);
	if (!span_empty(rest))
		*symbol = rest;
}

/* What is local to a function goes on after that function's arguments: "f(int)::{lambda()#1}". */
void perf_add_symbol(struct buffer *text, struct span symbol)
{
	drop_decltype(&symbol);
	symbol.start += is_java_class(symbol);
	do {
		const char *arguments = find_arguments(symbol);

		add_span(text, (struct span){ symbol.start, arguments });
		symbol.start = group_end((struct span){ arguments, symbol.end }) ?: symbol.end;
		take_prefix(&symbol, " const");
	} while (span_starts(symbol, "::"));
}

static bool shows_address(const struct reading *reading, struct span symbol)
{
	return span_empty(symbol) ||
	       (reading->import->options.addresses && span_is(symbol, "[unknown]"));
}

static void add_frame(struct reading *reading, const struct frame_line *frame, bool inlined)
{
	struct func func = { .space = space_of(frame) };
	struct buffer *text = &reading->text;
	size_t name;

	text->length = 0;
	add_module(text, frame->object, func.space);
	buffer_putc(text, 0);
	name = text->length;
	if (span_empty(frame->symbol) || span_is(frame->symbol, "[unknown]"))
		add_unknown(text, frame, shows_address(reading, frame->symbol));
	else
		perf_add_symbol(text, frame->symbol);
	func.module = buffer_string(text);
	func.name = func.module + name;
	array_push(&reading->frames,
		   (struct frame){ .func = catalog_add_func(reading->recording->catalog, &func),
				   .inlined = inlined });
}

static const char *last_arrow(struct span symbol)
{
	for (const char *at; (at = span_last(symbol, '>')); symbol.end = at)
		if (at > symbol.start && at[-1] == '-')
			return at - 1;
	return NULL;
}

/*
 * perf's own "(inlined)" is not passed on: it says that of any function whose name in the DWARF
 * differs from its symbol's, such as __libc_start_main_impl.
 */
bool perf_add_frames(struct reading *reading, struct span line)
{
	struct span symbol = span_trim(line);
	struct frame_line frame = { .address = take_word(&symbol) };
	bool chain;

	take_prefix(&frame.address, "0x");
	frame.object = take_object(&symbol);
	if (span_is(frame.object, "[unknown]") || span_is(frame.object, "inlined"))
		frame.object.start = frame.object.end;
	drop_offset(&symbol);
	/* Java's agents write "outer->inlined->inlined". */
	chain = is_jit(frame.object) && span_find(symbol, "::") && !span_find(symbol, "operator->");
	for (const char *arrow; chain && (arrow = last_arrow(symbol)); symbol.end = arrow) {
		frame.symbol = (struct span){ arrow + strlen("->"), symbol.end };
		add_frame(reading, &frame, true);
	}
	frame.symbol = symbol;
	add_frame(reading, &frame, false);
	return !shows_address(reading, symbol);
}
