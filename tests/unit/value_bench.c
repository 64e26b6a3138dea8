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
#include "values/formatter.h"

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
	struct module_types *module_types;

	bench_close(NULL);
	module_types = library_module(&bench_compiler.library, "");
	module_types->types = typeset_new(btf, NULL);
	module_types->types_sought = true;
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

void bench_spec(struct parsed_spec *spec, const char *const *options)
{
	struct value_spec value_spec = { 0 };

	for (; *options; options++) {
		const char *option = *options;

		value_spec.args |= !strcmp(option, "--args");
		value_spec.errors |= !strcmp(option, "--errors");
		value_spec.graph |= !strcmp(option, "--graph");
		if (*option == 'A')
			array_push(&value_spec.at_entry, xstrdup(option + 2));
		else if (*option == 'R')
			array_push(&value_spec.at_return, xstrdup(option + 2));
		else if (*option == 'K')
			array_push(&value_spec.keys, xstrdup(option + 2));
		else if (*option == 'I')
			value_spec.condition = option + 2;
	}
	assert_int_equal(parsed_spec_parse(spec, &value_spec), 0);
	value_spec_release(&value_spec);
}

static bool locate(void *context UNUSED, uint64_t address, struct buffer *name)
{
	buffer_puts(name, address == 0x1000 ? "known_symbol" : "");
	return address == 0x1000;
}

static void add_value(const struct value *value)
{
	buffer_printf(&text, "%s%s=", text.length ? " " : "", value->name);
	if ((value->type == VALUE_SIGNED || value->type == VALUE_UNSIGNED) && !*value->text)
		buffer_printf(&text, value->type == VALUE_SIGNED ? "%" PRId64 : "%" PRIu64,
			      value->number);
	else if (value->type == VALUE_STRING)
		buffer_printf(&text, "<%s>", value->text);
	else
		buffer_puts(&text, value->type == VALUE_FAULT ? "FAULT" : value->text);
	buffer_puts(&text, value->flags & VALUE_CUT ? "..." : "");
	buffer_puts(&text, value->flags & VALUE_GUESSED ? "?" : "");
}

const struct layout *bench_layout(struct arena *arena)
{
	size_t size;
	const void *bytes = compiler_layout(&bench_compiler, &size);
	const struct layout *layout = layout_read(arena, bytes, size);

	assert_non_null(layout);
	return layout;
}

static bool run_side(bool at_return)
{
	const struct ktrail_program *program = (const void *)bench_compiler.image.data;
	enum ktrail_part condition = at_return ? KTRAIL_PART_RETURN_IF : KTRAIL_PART_ENTRY_IF;
	struct buffer raw = { 0 }, packed = { 0 };
	struct formatter formatter = { locate };
	struct arena arena = { 0 };
	struct value value;

	if (!machine_run(&bench_machine, program, condition, &raw))
		return false;
	machine_run(&bench_machine, program, condition + 1, &raw);
	format_values(&formatter, bench_layout(&arena), at_return, raw.data, raw.length, &packed);
	arena_free(&arena);
	if (at_return && packed.length)
		buffer_puts(&text, text.length ? " |" : "|");
	for (struct values rest = { (const uint8_t *)packed.data, packed.length };
	     values_next(&rest, &value);)
		add_value(&value);
	buffer_free(&raw);
	buffer_free(&packed);
	buffer_free(&formatter.text);
	return true;
}

const char *bench_run(void)
{
	text.length = 0;
	run_side(false);
	return buffer_string(&text);
}

const char *bench_show(const char *function, const char *const *options)
{
	struct parsed_spec spec;

	bench_spec(&spec, options);
	note_parameters(&bench_compiler, &spec, &(struct subject){ "", function, 1 });
	compile(&bench_compiler, &spec, &(struct subject){ "", function, 1 });
	text.length = 0;
	buffer_puts(&text, bench_compiler.code.excess ?: "");
	for (size_t i = 0; i < spec.requests.count && !text.length; i++) {
		struct problem *problem = &spec.requests.items[i].problem;

		if (spec.requests.items[i].failed_in)
			buffer_printf(&text, "%zu: %s", problem->at, buffer_string(&problem->text));
		if (problem->hint.length)
			buffer_printf(&text, " (%s)", buffer_string(&problem->hint));
	}
	if (!text.length && !(run_side(false) && run_side(true))) {
		text.length = 0;
		buffer_puts(&text, "dropped");
	}
	parsed_spec_release(&spec);
	return buffer_string(&text);
}
