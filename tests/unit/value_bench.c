// SPDX-License-Identifier: GPL-2.0
/* Compiles options for a function, runs the program, and shows the values. */
#include "value_bench.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "values/show.h"

struct compiler bench_compiler;
struct machine bench_machine;

static struct buffer text;

int bench_close(void **state UNUSED)
{
	compiler_release(&bench_compiler);
	bench_compiler = (struct compiler){ 0 };
	buffer_free(&text);
	return 0;
}

void bench_open(struct btf *btf)
{
	struct shelf *shelf;

	bench_close(NULL);
	shelf = library_shelf(&bench_compiler.library, "");
	shelf->types = typeset_new(btf, NULL);
	shelf->types_sought = true;
}

struct btf *bench_own_types(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	struct btf *btf;

	if (!dwarf)
		fail_msg("this test needs to be compiled with -g");
	btf = dwarf_to_btf(dwarf);
	dwarf_end(dwarf);
	close(fd);
	assert_non_null(btf);
	return btf;
}

void bench_order(struct order *order, const char *const *options)
{
	struct recipe recipe = { 0 };

	for (; *options; options++) {
		const char *option = *options;

		recipe.args |= !strcmp(option, "--args");
		recipe.errors |= !strcmp(option, "--errors");
		recipe.graph |= !strcmp(option, "--graph");
		if (*option == 'A')
			array_push(&recipe.at_entry, xstrdup(option + 2));
		else if (*option == 'R')
			array_push(&recipe.at_return, xstrdup(option + 2));
		else if (*option == 'K')
			array_push(&recipe.keys, xstrdup(option + 2));
		else if (*option == 'I')
			recipe.condition = option + 2;
	}
	assert_int_equal(order_parse(order, &recipe), 0);
	recipe_release(&recipe);
}

static bool locate(void *context UNUSED, uint64_t address, struct buffer *name)
{
	buffer_puts(name, address == 0x1000 ? "known_symbol" : "");
	return address == 0x1000;
}

static void add_value(const struct value *value)
{
	buffer_printf(&text, "%s%s=", text.length ? " " : "", value->name);
	if (value->type == VALUE_SIGNED || value->type == VALUE_UNSIGNED)
		buffer_printf(&text, value->type == VALUE_SIGNED ? "%" PRId64 : "%" PRIu64,
			      value->number);
	else if (value->type == VALUE_STRING)
		buffer_printf(&text, "<%s>", value->text);
	else
		buffer_puts(&text, value->type == VALUE_FAULT ? "FAULT" : value->text);
	buffer_puts(&text, value->flags & VALUE_CUT ? "..." : "");
	buffer_puts(&text, value->flags & VALUE_GUESSED ? "?" : "");
}

static bool run_side(bool at_return)
{
	const struct ktrail_program *program = (const void *)bench_compiler.image.data;
	enum ktrail_part condition = at_return ? KTRAIL_PART_RETURN_IF : KTRAIL_PART_ENTRY_IF;
	struct buffer raw = { 0 }, packed = { 0 };
	struct shower shower = { locate };
	struct value value;

	if (!machine_run(&bench_machine, program, condition, &raw))
		return false;
	machine_run(&bench_machine, program, condition + 1, &raw);
	show_values(&shower, &bench_compiler.layout, at_return, raw.data, raw.length, &packed);
	if (at_return && packed.length)
		buffer_puts(&text, text.length ? " |" : "|");
	for (struct values rest = { (const uint8_t *)packed.data, packed.length };
	     values_next(&rest, &value);)
		add_value(&value);
	buffer_free(&raw);
	buffer_free(&packed);
	buffer_free(&shower.text);
	return true;
}

const char *bench_show(const char *function, const char *const *options)
{
	struct order order;

	bench_order(&order, options);
	compile(&bench_compiler, &order, &(struct subject){ "", function, 1 });
	text.length = 0;
	buffer_puts(&text, bench_compiler.code.excess ?: "");
	for (size_t i = 0; i < order.wishes.count && !text.length; i++) {
		struct problem *problem = &order.wishes.items[i].problem;

		if (order.wishes.items[i].culprit)
			buffer_printf(&text, "%zu: %s", problem->at, buffer_string(&problem->text));
		if (problem->hint.length)
			buffer_printf(&text, " (%s)", buffer_string(&problem->hint));
	}
	if (!text.length && !(run_side(false) && run_side(true))) {
		text.length = 0;
		buffer_puts(&text, "dropped");
	}
	order_release(&order);
	return buffer_string(&text);
}
