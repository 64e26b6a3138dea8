// SPDX-License-Identifier: GPL-2.0
/* Prototypes, syntax and plans, with BTF that is made here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>

#include "value_bench.h"
#include "values/errors.h"
#include "values/formatter.h"
#include "values/plan.h"
#include "values/spec.h"

static struct btf *btf;
static int int_id, long_id, char_id;

static void add_function(const char *name, int result, const char *parameter, int type)
{
	int prototype = btf__add_func_proto(btf, result);

	if (parameter)
		assert_int_equal(btf__add_func_param(btf, parameter, type), 0);
	assert_true(btf__add_func(btf, name, BTF_FUNC_STATIC, prototype) > 0);
}

static int start(void **state UNUSED)
{
	btf = btf__new_empty();
	int_id = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	long_id = btf__add_int(btf, "long unsigned int", 8, 0);
	char_id = btf__add_int(btf, "char", 1, 0);
	add_function("first", int_id, "height", int_id);
	add_function("second", int_id, "width", int_id);
	add_function("third", 0, NULL, 0);
	bench_open(btf);
	return 0;
}

static const char *declaration(const char *name, unsigned int namesakes)
{
	static char line[200];
	struct prototype prototype;
	struct buffer text = { 0 };

	prototype_find(&bench_compiler.library, "", name, namesakes, &prototype);
	prototype_declare(&prototype, name, &text);
	snprintf(line, sizeof(line), "%s", buffer_string(&text));
	buffer_free(&text);
	return line;
}

static void prototypes_are_written_in_c(void **state UNUSED)
{
	int text = btf__add_ptr(btf, btf__add_const(btf, char_id));
	int texts = btf__add_ptr(btf, btf__add_const(btf, text));
	int row = btf__add_ptr(btf, btf__add_array(btf, int_id, long_id, 4));
	int callback = btf__add_func_proto(btf, text);

	btf__add_func_param(btf, NULL, int_id);
	btf__add_func_param(btf, NULL, 0);
	callback = btf__add_ptr(btf, callback);
	add_function("run", text, "argv", texts);
	add_function("chain", callback, "row", row);
	assert_string_equal(declaration("third", 1), "void third(void)");
	assert_string_equal(declaration("run", 1), "const char *run(const char *const *argv)");
	assert_string_equal(declaration("chain", 1),
			    "const char *(*chain(unsigned long (*row)[4]))(int, ...)");
	assert_string_equal(declaration("__x64_sys_write", 1),
			    "long __x64_sys_write(unsigned int fd, const char *buf, size_t count)");
}

static void namesakes_have_a_prototype_only_if_all_agree(void **state UNUSED)
{
	add_function("first", int_id, "height", int_id);
	add_function("second", int_id, "depth", int_id);
	assert_string_equal(declaration("first", 2), "int first(int height)");
	assert_non_null(strstr(declaration("first", 3), "first(?) /* several functions"));
	assert_non_null(strstr(declaration("second", 1), "second(?) /* several functions"));
	assert_non_null(strstr(declaration("third", 2), "third(?) /* several functions"));
	assert_non_null(strstr(declaration("third.part.0", 1), "(?) /* the compiler"));
}

static void every_module_has_the_same_entry(void **state UNUSED)
{
	struct prototype prototype;

	prototype_find(&bench_compiler.library, "any", "init_module", 1, &prototype);
	assert_int_equal(prototype.count, 0);
	assert_int_equal(result_kind(&prototype.result), KTRAIL_RESULT_32);
}

static void a_declared_struct_is_completed_unless_it_is_ambiguous(void **state UNUSED)
{
	int value = 5;

	add_function("one", 0, "p", btf__add_ptr(btf, btf__add_fwd(btf, "single", BTF_FWD_STRUCT)));
	add_function("two", 0, "p", btf__add_ptr(btf, btf__add_fwd(btf, "twice", BTF_FWD_STRUCT)));
	for (int i = 0; i < 3; i++) {
		btf__add_struct(btf, i ? "twice" : "single", 4 + 4 * i);
		btf__add_field(btf, "x", int_id, 0, 0);
	}
	bench_call((uintptr_t)&value);
	assert_string_equal(shown("one", "A p->x"), "p->x=5");
	assert_string_equal(shown("two", "A p->x"),
			    "3: 'struct twice' is declared here, but not defined");
}

static void types_that_contain_themselves_do_no_harm(void **state UNUSED)
{
	int loop = btf__add_typedef(btf, "loop", btf__type_cnt(btf));
	int nest = btf__add_struct(btf, "nest", 8), pointer;

	for (int i = 0; i < 4; i++)
		btf__add_field(btf, NULL, nest, 0, 0);
	pointer = btf__add_ptr(btf, btf__type_cnt(btf));
	add_function("looped", loop, "a", 9999);
	add_function("nested", nest, "a", btf__add_ptr(btf, nest));
	add_function("pointed", 0, "a", pointer);
	bench_call((uintptr_t)&loop);
	assert_string_equal(shown("looped", "--args"), "");
	assert_non_null(strstr(shown("nested", "A a->x"), "has no member"));
	assert_non_null(strstr(shown("nested", "A *a"), "{{{..."));
	assert_non_null(strstr(declaration("pointed", 1), "***a"));
}

static void syntax_errors_point_at_their_place(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "", "0: expected a name" },
		{ "a->", "3: expected the name of a member" },
		{ "a[1", "3: expected ']'" },
		{ "(a + 1", "6: expected ')'" },
		{ "(struct a *x", "8: expected ')'" },
		{ "a b", "2: expected an operator" },
		{ "a->b = 1", "5: nothing can be assigned" },
		{ "a,b", "1: give each expression" },
		{ "a == /etc", "5: a string needs quotes" },
		{ "strlen(a)", "0: nothing can be called" },
		{ "sizeof()", "7: expected a name" },
		{ "offsetof(struct a)", "17: expected ','" },
		{ "container_of(a, struct b, 1)", "26: expected the name of a member" },
		{ "entry(a, b)", "7: expected ')'" },
		{ "a == \"b", "5: this quote is never closed" },
		{ "a == \"\\", "6: the escapes are" },
		{ "a > 4k", "4: a number is whole" },
		{ "99999999999999999999", "0: this number does not fit" },
		{ "a:y", "2: expected a format" },
		{ "a:x(3)", "3: expected an operator" },
		{ "@a", "0: expected NAME" },
		{ "m:@a", "0: expected NAME" },
		{ "f@\xff", "2: this character" },
	};
	char deep[MAX_EXPRESSION_LEN + 2] = "", said[200];
	struct problem problem = { 0 };
	struct expression expression;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(expression_parse(&expression, cases[i][0], true, &problem), -1);
		snprintf(said, strlen(cases[i][1]) + 1, "%zu: %s", problem.at,
			 buffer_string(&problem.text));
		assert_string_equal(said, cases[i][1]);
		expression_release(&expression);
	}
	for (size_t length = MAX_EXPRESSION_LEN; length < sizeof(deep); length++) {
		memset(deep, '!', length);
		deep[length - 1] = 'a';
		assert_int_equal(expression_parse(&expression, deep, true, &problem),
				 length > MAX_EXPRESSION_LEN ? -1 : 0);
		expression_release(&expression);
	}
	problem_release(&problem);
}

static void targets_cover_what_the_module_would_hook(void **state UNUSED)
{
	assert_true(target_covers("f", "m", "f.isra.0"));
	assert_true(target_covers("m:f*", "m", "foo"));
	assert_true(target_covers("vmlinux:f", "", "f"));
	assert_true(target_covers("sys:stat", "", "__x64_sys_newstat"));
	assert_true(target_covers("sys:getpid", "", "__do_sys_getpid"));
	assert_false(target_covers("m:f", "mm", "f"));
	assert_false(target_covers("mm:f", "m", "f"));
	assert_true(target_covers("sys:read", "", "__ia32_sys_read"));
	assert_false(target_covers("sys:stat", "", "__do_sys_newstat"));
}

static void error_names_go_both_ways(void **state UNUSED)
{
	assert_string_equal(error_name(512), "ERESTARTSYS");
	assert_string_equal(error_name(524), "ENOTSUPP");
	assert_string_equal(error_name(531), "ENOGRACE");
	assert_null(error_name(520));
	for (unsigned int code = 0; code <= MAX_ERRNO; code++)
		if (error_name(code))
			assert_int_equal(error_code(error_name(code)), code);
}

static int make_plan(struct plan *plan, const char *const *options)
{
	static struct match all[] = { { 0, "first", "", true },
				      { 0, "second", "", true },
				      { 0, "third", "", true },
				      { 0, "third.isra.0", "", true } };
	match_array targets = { all, 3 };
	struct bind_candidates candidates = {
		&(string_array){ 0 }, &targets, &(string_array){ 0 }, { all, ARRAY_SIZE(all) }
	};
	struct parsed_spec spec;
	int status;

	plan_release(plan);
	*plan = (struct plan){ 0 };
	bench_spec(&spec, options);
	status = plan_make(plan, &bench_compiler, &spec, &candidates);
	parsed_spec_release(&spec);
	return status;
}

#define planned(plan, ...) make_plan(plan, (const char *const[]){ __VA_ARGS__, NULL })

/* Each program's functions, with > if it is for callees; "*" is all the others. */
static void assert_assigned(const struct plan *plan, const char *expected)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < plan->bindings.count; i++) {
		const struct binding *one = &plan->bindings.items[i];

		buffer_printf(&text, "%s%s%s", i ? " " : "",
			      one->variant & VARIANT_BENEATH ? ">" : "",
			      one->variant & VARIANT_NAMELESS ? "*" : "");
		for (size_t j = 0, count = 0; j < plan->functions.count; j++)
			if (plan->functions.items[j].binding == i)
				buffer_printf(&text, "%s%s", count++ ? "," : "",
					      plan->functions.items[j].match->name);
	}
	assert_string_equal(buffer_string(&text), expected);
	buffer_free(&text);
}

static void find_any_variable(void *context UNUSED, struct variable *variable)
{
	variable->count = 1;
	variable->module = strdup("");
}

static void programs_are_shared_and_expressions_must_apply_somewhere(void **state UNUSED)
{
	struct plan plan = { 0 };

	assert_int_equal(planned(&plan, "--errors", "--graph"), 0);
	assert_assigned(&plan, "first,second third >first,second >third >* *");
	assert_int_equal(planned(&plan, "--args"), 0);
	assert_assigned(&plan, "first second third *");
	assert_int_equal(planned(&plan, "--graph", "A width", "A third@arg1"), 0);
	assert_assigned(&plan, "first second third >third.isra.0 *");
	assert_int_equal(planned(&plan, "I height"), 0);
	bench_compiler.facts.source.find_variable = find_any_variable;
	assert_int_equal(planned(&plan, "A width + extra"), 0);
	assert_int_equal(bench_compiler.facts.variables.count, 1);
	assert_string_equal(bench_compiler.facts.variables.items[0]->name, "extra");
	bench_compiler.facts.source.find_variable = NULL;
	assert_int_equal(planned(&plan, "A depth"), -1);
	assert_int_equal(planned(&plan, "A arg4"), -1);
	assert_int_equal(planned(&plan, "A first@width"), -1);
	assert_int_equal(planned(&plan, "--graph", "I third.isra.0@arg1"), -1);
	plan_release(&plan);
}

static void a_struct_is_printed_with_offsets_and_sizes(void **state UNUSED)
{
	const int either = btf__add_union(btf, NULL, 8);
	struct buffer text = { 0 };
	struct type type;

	btf__add_field(btf, "wide", long_id, 0, 0);
	btf__add_struct(btf, "both", 16);
	btf__add_field(btf, "bit", int_id, 35, 2);
	btf__add_field(btf, NULL, either, 64, 0);
	assert_true(library_parse_type(&bench_compiler.library, "", "struct both", &type));
	type_define(type, &text);
	assert_string_equal(
		buffer_string(&text),
		"struct both {                                           /* offset  size */\n"
		"    int bit:2;                                          /*    4:3       */\n"
		"    union {\n"
		"        unsigned long wide;                             /*    8       8 */\n"
		"    };                                                  /*    8       8 */\n"
		"};                                                      /*    0      16 */\n");
	buffer_free(&text);
}

static void a_value_spec_is_described_for_a_shell(void **state UNUSED)
{
	char *expressions[] = { "a->b", "c:x" };
	struct value_spec value_spec = { .args = true,
					 .at_return = { expressions, 2 },
					 .condition = "c == 'd'" };
	struct buffer text = { 0 };

	value_spec_describe(&value_spec, &text);
	assert_string_equal(buffer_string(&text),
			    " --args --if 'c == '\\''d'\\''' -R 'a->b' -R c:x");
	buffer_free(&text);
}

static void data_that_is_cut_short_gives_faults(void **state UNUSED)
{
	const uint16_t raw[] = { KTRAIL_VALUE_WHOLE, 8, 7, 0, 0, 0 };
	struct formatter formatter = { 0 };
	struct arena arena = { 0 };
	struct parsed_spec spec;

	bench_spec(&spec, (const char *const[]){ "--args", NULL });
	compile(&bench_compiler, &spec, &(struct subject){ "", "first", 1 });
	for (size_t size = 0; size <= sizeof(raw); size++) {
		struct buffer packed = { 0 };
		struct value value;

		format_values(&formatter, bench_layout(&arena), false, raw, size, &packed);
		assert_true(values_next(&(struct values){ (uint8_t *)packed.data, packed.length },
					&value));
		assert_int_equal(value.type, size < sizeof(raw) ? VALUE_FAULT : VALUE_SIGNED);
		buffer_free(&packed);
	}
	arena_free(&arena);
	buffer_free(&formatter.text);
	parsed_spec_release(&spec);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, bench_close)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(prototypes_are_written_in_c),
		TEST(namesakes_have_a_prototype_only_if_all_agree),
		TEST(every_module_has_the_same_entry),
		TEST(a_declared_struct_is_completed_unless_it_is_ambiguous),
		TEST(types_that_contain_themselves_do_no_harm),
		TEST(syntax_errors_point_at_their_place),
		TEST(targets_cover_what_the_module_would_hook),
		TEST(error_names_go_both_ways),
		TEST(programs_are_shared_and_expressions_must_apply_somewhere),
		TEST(a_struct_is_printed_with_offsets_and_sizes),
		TEST(a_value_spec_is_described_for_a_shell),
		TEST(data_that_is_cut_short_gives_faults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
