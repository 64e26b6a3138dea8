// SPDX-License-Identifier: GPL-2.0
/* Parses a stack frame on a line of its own, as the kernel, bpftrace, bcc and DTrace print it. */
#include "import/symbol.h"

#include "import/perf_line.h"

#define SHORTEST_ADDRESS 8

/* How the names of the kernel's outermost frames begin. */
static const char *const kernel_entries[] = {
	"entry_SYS",
	"do_syscall_64",
	"system_call_",
	"ret_from_fork",
	"asm_sysvec_",
	"asm_exc_",
	"asm_common_inte",
	"el0t_",
	"el0_",
	"secondary_startup_64",
	"common_startup_64",
	"cpu_startup_entry",
	"__primary_switched",
	"__secondary_switched",
};

/* What bcc and DTrace call the kernel itself. */
static const char *const kernel_images[] = {
	"kernel", "vmlinux", "unix", "genunix", "mach_kernel",
};

static bool is_offset(struct span word)
{
	return take_prefix(&word, "0x") ? span_hex(word, &(uint64_t){ 0 }) :
					  span_number(word, &(uint64_t){ 0 });
}

static void take_offset(struct printed_frame *symbol)
{
	const char *plus = span_last(symbol->name, '+');
	struct span size, offset;

	if (!plus || plus == symbol->name.start)
		return;
	size = (struct span){ plus + 1, symbol->name.end };
	offset = take_until(&size, '/');
	if (!is_offset(offset) || !(span_empty(size) || is_offset(size)))
		return;
	symbol->name.end = plus;
	symbol->has_offset = true;
	symbol->has_size = !span_empty(size);
}

struct printed_frame symbol_take_kernel(struct span *text)
{
	struct printed_frame symbol = { take_word(text), .space = SPACE_KERNEL };

	take_offset(&symbol);
	/* A build id may follow the module's name. */
	if (!span_starts(*text, "[inline]") && take_prefix(text, "[")) {
		struct span inside = take_until(text, ']');

		symbol.module = take_word(&inside);
		skip_blanks(text);
	}
	return symbol;
}

bool symbol_is_address(struct span name)
{
	return (take_prefix(&name, "0x") || span_length(name) >= SHORTEST_ADDRESS) &&
	       span_hex(name, &(uint64_t){ 0 });
}

/* Python 3 prints bytes as b'name'. */
static struct span unquote(struct span text)
{
	struct span inside = text;

	return take_prefix(&inside, "b'") && take_suffix(&inside, "'") ? inside : text;
}

static struct span take_object(struct span *text)
{
	const char *start = span_ends(*text, "]") ? span_last(*text, '[') : NULL, *slash;
	struct span object;

	if (span_ends(*text, ")"))
		start = span_find(*text, " (/") ?: span_find(*text, " ([");
	if (!start || start == text->start || !(is_blank(*start) || is_blank(start[-1])))
		return span_first(*text, '`') ? take_until(text, '`') : (struct span){ 0 };
	object = (struct span){ start + 1 + is_blank(*start), text->end - 1 };
	*text = span_trim((struct span){ text->start, start });
	slash = span_last(object, '/');
	object.start = slash ? slash + 1 : object.start;
	return span_is(object, "[unknown]") ? (struct span){ 0 } : object;
}

struct printed_frame symbol_parse(struct span text)
{
	struct span rest = text = unquote(span_trim(text)), address = take_word(&rest);
	struct printed_frame symbol = { .space = SPACE_USER };
	bool located = symbol_is_address(address);

	take_prefix(&address, "0x");
	if (!span_empty(rest) && span_hex(address, &(uint64_t){ 0 }) &&
	    (located || is_digit(*address.start)))
		text = unquote(rest);
	if (located && span_length(address) == ADDRESS_WIDTH && span_starts(address, "ffff"))
		symbol.space = SPACE_KERNEL;
	symbol.module = take_object(&text);
	symbol.name = text;
	take_offset(&symbol);
	for (size_t i = 0; i < ARRAY_SIZE(kernel_images); i++) {
		if (span_is(symbol.module, kernel_images[i])) {
			symbol.module.end = symbol.module.start;
			symbol.space = SPACE_KERNEL;
		}
	}
	return symbol;
}

static void add_unknown(struct buffer *text, const struct printed_frame *symbol, bool with_address)
{
	struct span address = symbol->name;

	buffer_putc(text, '[');
	if (span_empty(symbol->module))
		buffer_puts(text, "unknown");
	else
		buffer_add(text, symbol->module.start, span_length(symbol->module));
	take_prefix(&address, "0x");
	if (with_address)
		buffer_printf(text, " <%.*s>", (int)span_length(address), address.start);
	buffer_putc(text, ']');
}

struct frame symbol_frame(struct reading *reading, const struct printed_frame *symbol)
{
	bool unnamed = symbol_is_address(symbol->name);
	struct func func = { .space = symbol->space };
	struct buffer *text = &reading->text;
	size_t name;

	span_string(symbol->module, text);
	buffer_putc(text, 0);
	name = text->length;
	if (unnamed || span_empty(symbol->name) || span_is(symbol->name, "[unknown]"))
		add_unknown(text, symbol, unnamed && reading->import->options.addresses);
	else
		perf_add_symbol(text, symbol->name);
	func.module = buffer_string(text);
	func.name = func.module + name;
	return (struct frame){ .func = catalog_add_func(reading->recording->catalog, &func) };
}

struct frame symbol_mark(struct reading *reading, struct span name)
{
	struct func func = { span_string(unquote(name), &reading->text), "", SPACE_MARK };

	return (struct frame){ .func = catalog_add_func(reading->recording->catalog, &func) };
}

static bool shows_kernel(const struct func *func)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernel_entries) && func->space == SPACE_USER; i++)
		if (span_starts(span_of(func->name), kernel_entries[i]))
			return true;
	return func->space == SPACE_KERNEL;
}

bool symbol_find_kernel(struct reading *reading, size_t from)
{
	struct catalog *catalog = reading->recording->catalog;
	struct frame *frames = reading->frames.items;
	size_t end = reading->frames.count;

	while (end > from && !shows_kernel(catalog_func(catalog, frames[end - 1].func)))
		end--;
	for (size_t i = from; i < end; i++) {
		struct func func = *catalog_func(catalog, frames[i].func);

		func.space = func.space == SPACE_USER ? SPACE_KERNEL : func.space;
		frames[i].func = catalog_add_func(catalog, &func);
	}
	return end > from;
}
