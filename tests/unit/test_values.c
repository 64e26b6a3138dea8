// SPDX-License-Identifier: GPL-2.0
/* From options to shown values, for this file's own functions as its DWARF describes them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <arpa/inet.h>
#include <asm/ptrace.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "decode/interpreter.h"
#include "value_bench.h"
#include "values/watch.h"

#define DESCRIBED static __attribute__((used))
#define at(pointer) ((uintptr_t)(pointer))
#define expect(text, ...) assert_string_equal(shown(__VA_ARGS__), text)

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum tint {
	TINT_NONE = -1,
	TINT_RED,
	TINT_BLUE = 7
};

struct widget_spot {
	int x;
	short y;
};

struct widget {
	int id;
	unsigned int ready : 1;
	int tilt : 5;
	unsigned long serial : 40;
	enum tint tint;
	union {
		uint32_t word;
		struct {
			uint16_t low;
			uint16_t high;
		};
	};
	char tag[4];
	const char *label;
	const unsigned char *name;
	const unsigned char *mac;
	short grid[2][3];
	struct widget_spot spots[2];
	struct widget *next;
	struct undefined *secret;
	void *private;
	void (*show)(void);
};

typedef unsigned int gfp_t;

struct widget_ends {
	__be16 port;
	__be32 saddr;
	struct in6_addr peer;
	unsigned char hw_addr[6];
	gfp_t gfp;
};

/* The prefix keeps them from having namesakes in ktrail. */
/* clang-format off */
DESCRIBED int my_poke(struct widget *widget, int index) { return 0; }
DESCRIBED void my_mix(int8_t a, uint16_t b, int c, unsigned int d, long e, unsigned long f) {}
DESCRIBED void my_say(const char *text, char *word, char *buf) {}
DESCRIBED long my_fill(char *buf, size_t size) { return 0; }
DESCRIBED void my_seek(const char *name, int len, const char *label, int silent) {}
DESCRIBED void *my_make(void) { return NULL; }
DESCRIBED unsigned int my_count_up(int err, int offset, unsigned long addr) { return 0; }
DESCRIBED uint16_t my_checksum(void) { return 0; }
DESCRIBED enum tint my_paint(bool flag, char letter, enum tint tint) { return 0; }
DESCRIBED struct widget_spot my_move(struct widget_spot spot, double speed, int after) { return spot; }
DESCRIBED int my_print(const char *format, ...) { return 0; }
DESCRIBED __be32 my_send(struct widget_ends *ends, __be16 port, struct in_addr to, int entry) { return 0; }
/* clang-format on */

static struct widget last = { .id = 2, .tag = "ab", .next = (void *)16 };
static struct widget first = {
	.id = 1,
	.ready = 1,
	.tilt = -3,
	.serial = 1000000000000,
	.tint = TINT_BLUE,
	.word = 0x20001,
	.tag = { 'f', 'u', 'l', 'l' },
	.label = "first",
	.name = (const unsigned char *)"passwd",
	.mac = (const unsigned char *)0x5254,
	.grid = { { 1, 2, 3 }, { 4, 5, -6 } },
	.spots = { { 10, 11 }, { 12, 13 } },
	.next = &last,
	.show = (void (*)(void))0x1000,
};

static void arguments_have_their_types_sign_and_width(void **state UNUSED)
{
	bench_call(0x1280, 0x12ffff, 0x12fffffffb, 0x12fffffffb, -5, -5);
	expect("a=-128 b=65535 c=-5 d=4294967291 e=-5 f=18446744073709551611", "my_mix", "--args");
	expect("a=0x80 c=4294967291 d=-5 b=0177777 e=-EIO", "my_mix", "A a:x", "A c:u", "A d:d",
	       "A b:o", "A e:err");
	bench_call(0x100, '\n', 7);
	bench_machine.results[0] = 0xffffffff;
	expect("flag=false letter='\\n' tint=TINT_BLUE | retval=TINT_NONE", "my_paint", "--args");
	bench_call(1, 'k', 3);
	expect("flag=true letter=107 tint=3 arg2='k' | retval=TINT_RED", "my_paint", "--args",
	       "A arg2", "A letter:d");
}

static void errors_are_named_where_they_can_be_errors(void **state UNUSED)
{
	bench_call(-ENOENT, -ENOENT, 4096);
	bench_machine.results[0] = (uint32_t)-517;
	expect("err=-ENOENT offset=-2 addr=0x1000 | retval=-EPROBE_DEFER", "my_count_up", "--args");
	expect("| retval=0xfffffdfb", "my_count_up", "R retval:x");
	expect("| retval=0xfffffdfb", "my_make", "--errors");
	expect("| retval=4294966779", "my_fill", "--errors");
	expect("| retval=65019", "my_checksum", "--errors");
	expect("| retval=-EPROBE_DEFER?", "unknown", "--errors");
	bench_machine.results[0] = -ENOENT;
	expect("| retval=ERR_PTR(-ENOENT)", "my_make", "--errors");
	expect("", "my_mix", "--errors");
	bench_machine.results[0] = -1000;
	expect("| retval=ERR_PTR(-1000)", "my_make", "--errors");
	expect("| retval=-1000", "my_fill", "--errors");
}

static void paths_reach_members_bits_and_elements(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "widget->id", "1" },
		{ "widget.next->id", "2" },
		{ "widget->ready", "1" },
		{ "widget->tilt", "-3" },
		{ "widget->serial", "1000000000000" },
		{ "widget->tint", "TINT_BLUE" },
		{ "widget->high", "2" },
		{ "widget->tag", "<full>" },
		{ "widget->next->tag", "<ab>" },
		{ "widget->tag[index]", "'u'" },
		{ "widget->label", "<first>" },
		{ "widget->label + 2", "<rst>" },
		{ "widget->name", "<passwd>" },
		{ "widget->mac", "0x5254" },
		{ "widget->next->label", "NULL" },
		{ "widget->grid[index][2]", "-6" },
		{ "widget->grid", "[[1, 2, 3], [4, 5, -6]]" },
		{ "widget->spots[1].y", "13" },
		{ "*widget->spots", "{x=10, y=11}" },
		{ "(&widget->spots[1] - widget->spots)", "1" },
		{ "widget->show", "known_symbol" },
		{ "widget->next->show", "NULL" },
		{ "widget->next->next->id", "FAULT" },
		{ "widget->next->next->label", "FAULT" },
		{ "((struct widget_spot *)widget)->x", "1" },
		{ "(u8)widget->word", "1" },
	};

	bench_call(at(&first), 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char option[80], text[120];

		snprintf(option, sizeof(option), "A %s", cases[i][0]);
		snprintf(text, sizeof(text), "%s=%s | retval=0", cases[i][0], cases[i][1]);
		expect(text, "my_poke", option);
	}
	expect("| retval=0 widget->next->next->id=FAULT index=1", "my_poke",
	       "R widget->next->next->id", "R index");
	expect("&widget->word=<01 00 02 00> index=1 index:x=0x1 | retval=0", "my_poke",
	       "A &widget->word:hex", "A index", "A index:x");
}

static void text_is_told_from_data_and_from_room(void **state UNUSED)
{
	char endless[400] = "", expected[sizeof(endless)];

	bench_call(at("text"), at("word"), 0x30);
	expect("text=<text> word=<word> buf=0x30", "my_say", "--args");
	bench_call(16, 0x20, 0);
	expect("text=FAULT word=0x20 buf=NULL", "my_say", "--args");
	bench_call(-EFAULT, at("\1\2"));
	assert_non_null(strstr(shown("my_say", "--args"), "text=ERR_PTR(-EFAULT) word=0x"));
	bench_call(at("usr/bin"), 3, at("label"), 2);
	expect("name=<usr> len=3 label=<label> silent=2", "my_seek", "--args");
	expect("label=<la> label:hex(3)=<6c 61 62>", "my_seek", "A label:str(silent)",
	       "A label:hex(3)");

	bench_call(at("a\0bcdef"), 8);
	bench_machine.results[0] = 3;
	expect("| retval=3 buf=\"a\\x00b\"", "my_fill", "R buf");
	assert_non_null(strstr(shown("my_fill", "--args"), "buf=0x"));
	bench_machine.results[0] = -EIO;
	expect("| retval=-EIO buf=<>", "my_fill", "R buf");

	bench_call(at(memset(endless, 'e', sizeof(endless) - 1)));
	snprintf(expected, sizeof(expected), "text=<%.256s>...", endless);
	expect(expected, "my_say", "A text");
	assert_int_equal(strlen(shown("my_say", "A text:str(1024)")), strlen("text=<>") + 399);
}

static void structs_floats_and_variadics_follow_the_convention(void **state UNUSED)
{
	bench_call(0x1234fffe00000001, 9);
	bench_machine.results[0] = 0x400000003;
	expect("spot={x=1, y=-2} speed=FAULT after=9 | retval={x=3, y=4}", "my_move", "--args");
	expect("| retval={x=3, y=4} spot.y=-2 retval.y=4", "my_move", "R spot.y", "R retval.y");
	bench_call(at("%d %s"), 5, at("six"));
	bench_machine.stacked[1] = 8;
	expect("format=<%d %s> arg2=5? arg3=<six> arg8=8? | retval=0", "my_print", "--args",
	       "A arg2", "A arg3:str", "A arg8");
}

static void without_types_words_are_guessed(void **state UNUSED)
{
	bench_call(0, 7, 0xfffffffe, -100, 0xffff888000000000, 0x80000000);
	expect("arg1=0? arg2=7? arg3=-2? arg4=-100? arg5=0xffff888000000000? arg6=0x80000000? "
	       "| retval=0?",
	       "unknown", "--args");
	expect("", "my_mix.isra.0", "--args");
	expect("arg2=7? | retval=0?", "my_mix.isra.0", "--args", "A arg2");
	expect("", "unknown", "I arg3 == -2 && arg3 < 0 && arg4 < 0 && arg6 > 0");
	bench_call(at(&first));
	expect("((struct widget *)arg1)->tilt=-3 | retval=0?", "unknown",
	       "A ((struct widget *)arg1)->tilt");
}

static void syscalls_show_their_own_arguments(void **state UNUSED)
{
	struct pt_regs regs = { .rdi = 7, .rsi = at("hello world"), .rdx = 5, .r10 = -1, .rbx = 9 };

	bench_call(at(&regs));
	bench_machine.results[0] = 5;
	expect("fd=7 buf=<hello> count=5 | retval=5", "__x64_sys_write", "--args");
	expect("pos=-1 | retval=5", "__x64_sys_pwrite64", "A sys:pw*@pos", "A sys:read@fd");
	expect("| retval=5 buf=<hello>", "__x64_sys_read", "R buf");
	expect("brk=0x7 | retval=0x5", "__x64_sys_brk", "--args");
	expect("fd=9 | retval=5", "__ia32_sys_close", "--args");
	expect("arg1=9 | retval=5", "__ia32_compat_sys_ioctl", "A arg1");
	expect("arg1=9? | retval=5", "__ia32_compat_sys_pwrite64", "A arg1");
	expect("arg4=-1? | retval=5", "__x64_sys_of_the_future", "A arg4");
	expect("| retval=5", "__do_sys_getpid", "--args");
	expect("", "__x64_sys_write", "I buf == \"hello\" && buf ~ \"he*\" && buf != \"hell\"");
	expect("dropped", "__x64_sys_write", "I buf ~ \"hello w*\"");
}

static void conditions_keep_and_drop(void **state UNUSED)
{
	static const char *const kept[] = {
		"I widget",
		"I widget->tint == TINT_BLUE && TINT_NONE < 0",
		"I widget->label == \"first\" && 'first' == widget->label",
		"I widget->label != \"firs\" && widget->label != \"first!\"",
		"I widget->tag == \"full\" && widget->next->tag == \"ab\"",
		"I widget->tag != \"ful\" && widget->tag != \"fullx\"",
		"I widget->tag[0] == 'f' && widget->private == NULL",
		"I widget->ready > -1",
		"I retval == -EPROBE_DEFER && index == 1",
		"I index || widget->next->next->id",
		"I other@0",
	};
	static const char *const dropped[] = {
		"I !widget",
		"I retval >= 0",
		"I widget->next->next->id == 0",
		"I widget->next->next->id != 0",
		"I widget->next->label != \"x\"",
		"I vmlinux:my_po*@0",
	};

	bench_call(at(&first), 1);
	bench_machine.results[0] = (uint32_t)-517;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (*shown("my_poke", kept[i]))
			fail_msg("%s: %s", kept[i], shown("my_poke", kept[i]));
	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		expect("dropped", "my_poke", dropped[i]);
}

static void built_in_forms_are_those_of_c(void **state UNUSED)
{
	bench_call(at(&first.spots[1].y), 0);
	expect("a=1 b=2 c=8 d=4 e=12 | retval=0", "my_poke",
	       "A a=container_of(widget, struct widget, spots[1].y)->id", "A b=sizeof(short)",
	       "A c=sizeof(struct widget *)", "A d=sizeof(index)",
	       "A e=offsetof(struct widget, spots[1].y) - offsetof(struct widget, spots)");
	expect("a=FAULT b=FAULT c=FAULT | retval=0", "my_poke", "A a=1 / index", "A b=7 % index",
	       "A c=1 / 0");
	expect("dropped", "my_poke", "I 1 / index || index");
	expect("24: this has no fixed offset in bytes", "my_poke",
	       "A offsetof(struct widget, tilt)");
	expect("0: the size of this is not known", "unknown", "A sizeof(arg1)");
	bench_machine.current = 0x30;
	expect("current=0x30 | retval=0", "my_poke", "A current");
	bench_call(0, 0, 0, 9);
	expect("| retval=0 entry(entry)=9", "my_send", "R entry(entry)");
}

static void the_return_can_compare_with_the_entry(void **state UNUSED)
{
	const struct ktrail_program *program;
	struct widget widget = { .id = 1 };
	struct buffer raw = { 0 };

	bench_call(at(&widget));
	expect("dropped", "my_poke", "I widget->id > entry(widget->id)");
	program = (const void *)bench_compiler.image.data;
	machine_run(&bench_machine, program, KTRAIL_PART_ENTRY, &raw);
	widget.id++;
	assert_true(machine_run(&bench_machine, program, KTRAIL_PART_RETURN_IF, &raw));
	expect("6: retval is not known at the entry; use --at-return", "my_poke",
	       "I entry(retval)");
	buffer_free(&raw);
}

static void find_flags(void *context UNUSED, flag_array *flags)
{
	array_push(flags, (struct ktrail_flag){ 3, 3, KTRAIL_FLAGS_GFP, "GFP_BOTH" });
	array_push(flags, (struct ktrail_flag){ 1, 1, KTRAIL_FLAGS_GFP, "GFP_ONE" });
	array_push(flags, (struct ktrail_flag){ 4, 4, KTRAIL_FLAGS_GFP, "GFP_FOUR" });
	array_push(flags, (struct ktrail_flag){ 8, 8, KTRAIL_FLAGS_OPEN, "O_EIGHT" });
}

static void types_choose_byte_order_addresses_and_flags(void **state UNUSED)
{
	struct widget_ends ends = {
		htons(8080), htonl(0x7f000001), IN6ADDR_LOOPBACK_INIT, { 2, 0, 0, 0, 0, 0xab }, 15
	};

	bench_call(at(&ends), 0xffff0000 | htons(443), htonl(0x0a000002), 0x0a000003);
	bench_machine.results[0] = 0xffffffff;
	expect("*ends={port=8080, saddr=127.0.0.1, peer=::1, hw_addr=02:00:00:00:00:ab, "
	       "gfp=GFP_BOTH|GFP_FOUR|0x8} | retval=4294967295",
	       "my_send", "A *ends");
	bench_machine.results[0] = htonl(5);
	expect("port=443 to=10.0.0.2 a=0x1f90 b=8081 c=443 d=443 e=10.0.0.3 f=::1 g=15 | retval=5",
	       "my_send", "A port", "A to", "A a=ends->port:x", "A b=ends->port + 1",
	       "A c=(__be16)port", "A d=(__be16)0xbb01", "A e=entry:ip", "A f=&ends->peer:ip",
	       "A g=ends->gfp:u");
	expect("", "my_send",
	       "I ends->port == 8080 && port < 444 && ends->saddr >> 24 == 127 && retval == 5");
	expect("", "my_send",
	       "I ends->saddr == \"127.0.0.1\" && ends->peer == \"::1\" && ends->peer != \"::2\"");
	expect("", "my_send", "I ends->hw_addr == \"2:0:0:0:0:AB\" && ends->gfp & GFP_FOUR");
	expect("15: this is no IPv4 address", "my_send", "I ends->saddr == \"::1\"");
}

static short tally = -2;
static struct widget *chosen = &first;

/* The types of these are not known, as those of a kernel's variables seldom are. */
static void find_variable(void *context UNUSED, struct variable *variable)
{
	const bool in_kernel = !strcmp(variable->where, "vmlinux");

	if (in_kernel && !strcmp(variable->name, "a_tally"))
		*variable = (struct variable){ variable->where, variable->name, 1,
					       strdup(""),	at(&tally),	sizeof(tally) };
	else if (!*variable->where && !strcmp(variable->name, "a_pointer"))
		*variable =
			(struct variable){ variable->where, variable->name, 1, strdup("driver"), 0,
					   sizeof(void *) };
	else if (in_kernel && !strcmp(variable->name, "a_namesake"))
		variable->count = 2;
}

static uint64_t link_variable(const char *module, const char *name)
{
	return !strcmp(module, "driver") && !strcmp(name, "a_pointer") ? at(&chosen) : 0;
}

static void variables_need_a_cast_where_no_type_is_known(void **state UNUSED)
{
	bench_call(0);
	expect("a_tally=-2? a=-2 b=-3 c=FAULT? | retval=0", "my_poke", "A a_tally",
	       "A a=(short)vmlinux::a_tally", "A b=((struct widget *)a_pointer)->tilt",
	       "A c=gone::anything");
	assert_non_null(
		strstr(shown("my_poke", "A a_pointer->id"), "type of a_pointer is unknown"));
	expect("", "my_poke", "I a_tally == -2");
	assert_non_null(strstr(shown("my_poke", "A a_namesake"), "2 variables are called"));
	assert_non_null(strstr(shown("my_poke", "A vmlinux::none"), "no variable 'vmlinux::none'"));
}

static void assert_watched(const char *source, const void *address, unsigned int size,
			   const char *values)
{
	struct watch_programs programs = { 0 };
	struct buffer key = { 0 };

	assert_int_equal(watch_compile(&bench_compiler, source, &programs), 0);
	assert_true(machine_run(&bench_machine, (const void *)programs.address.data,
				KTRAIL_PART_ENTRY_KEY, &key));
	assert_memory_equal(key.data, &address, sizeof(address));
	assert_int_equal(programs.size, size);
	assert_memory_equal(programs.values.data, bench_compiler.image.data,
			    programs.values.length);
	assert_string_equal(bench_run(), values);
	watch_programs_release(&programs);
	buffer_free(&key);
}

static void an_lvalue_gives_a_watchpoint_its_programs(void **state UNUSED)
{
	static const char *const refused[] = { "a_tally + 1", "*(struct widget *)a_pointer",
					       "arg1",	      "none",
					       "f@a_tally",   "a_tally)" };

	bench_call(0, 7, 0xffffffff);
	assert_watched("a_tally", &tally, 2, "old=7? new=-1?");
	assert_watched("((struct widget *)a_pointer)->tint", &first.tint, 4,
		       "old=TINT_BLUE new=TINT_NONE");
	assert_watched("((struct widget *)a_pointer)->next->tilt", &last.id + 1, 1, "old=3 new=-1");
	assert_watched("((struct widget *)a_pointer)->spots[1]", &first.spots[1], 8,
		       "old={x=7, y=0} new={x=-1, y=0}");
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		struct watch_programs programs = { 0 };

		assert_int_equal(watch_compile(&bench_compiler, refused[i], &programs), -1);
		watch_programs_release(&programs);
	}
}

/* This compiler is the judge of what each expression gives. */
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wparentheses"
#define AS_IN_C(expression)                                                                      \
	do {                                                                                     \
		snprintf(text, sizeof(text), "(long)(%s)=%ld", #expression, (long)(expression)); \
		expect(text, "my_mix", "A (long)(" #expression ")");                             \
	} while (0)

static uint64_t random_word(void)
{
	uint64_t word = (uint64_t)random() << 33 ^ (uint64_t)random() << 2 ^ random();

	return random() % 2 ? word : (uint64_t)(random() % 5 - 2);
}

static void arithmetic_is_that_of_c(void **state UNUSED)
{
	srandom(3);
	for (int round = 0; round < 150; round++) {
		uint64_t words[6];
		char text[200];

		for (int i = 0; i < 6; i++)
			bench_machine.registers[i] = words[i] = random_word();

		int8_t a = words[0];
		uint16_t b = words[1];
		int c = words[2];
		unsigned int d = words[3];
		long e = words[4];
		unsigned long f = words[5];

		AS_IN_C(a * b - b + ~a);
		AS_IN_C(d - c);
		AS_IN_C(-d + f * e);
		AS_IN_C((c ^ d) | a & b);
		AS_IN_C(c ^ e);
		AS_IN_C((c >> 3) + (d >> 31) + (e >> 60) + (a >> 9));
		AS_IN_C((d << 4) ^ (f << 63) ^ (f >> 1));
		AS_IN_C((c < d) + 2 * (c <= e) + 4 * (e > f) + 8 * (d >= e) + 16 * (a < b));
		AS_IN_C((c == d) + 2 * (d != -1) + 4 * (e == d) + 8 * (c == 0xffffffff));
		AS_IN_C(!a || b && c == e < 0);
		AS_IN_C((short)f + (unsigned char)c + (bool)b + (long)d);
		AS_IN_C(c + 4294967296 + 010 - 1u);
		AS_IN_C(c / (b | 1) + d / (c | 1) + e / (d | 1) + f / (a | 1));
		AS_IN_C(a % 7 + c % (d | 1) + e % (b | 1) + 100 / -7 % 5);
	}
}

static void mistakes_are_explained_at_their_place(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "my_poke", "A widget->spots[0].z",
		  "17: 'struct widget_spot' has no member 'z' (did you mean 'x'? its members are x, y)" },
		{ "my_poke", "A wigdet->id",
		  "0: there is no argument 'wigdet' (its arguments are widget, index)" },
		{ "my_poke", "A arg3",
		  "0: there is no argument 'arg3' (its arguments are widget, index)" },
		{ "my_poke", "A retval", "0: retval is not known at the entry; use --at-return" },
		{ "my_mix", "R retval", "0: there is no retval, since it returns void" },
		{ "my_poke", "A index.x", "6: 'int' has no members" },
		{ "my_poke", "A widget->tag[4]", "12: 'char [4]' ends before that" },
		{ "my_poke", "A widget->secret->x",
		  "16: 'struct undefined' is declared here, but not defined" },
		{ "my_poke", "A widget->tag[1][2]",
		  "14: 'char' has no elements (BTF gives an array one dimension, "
		  "so write [ROW * COLUMNS + COLUMN])" },
		{ "my_poke", "A &index", "0: this has no address" },
		{ "my_poke", "A index:str", "0: 'int' is no address" },
		{ "my_poke", "A widget->private:hex",
		  "16: this needs a length, as in :bytes(16) or :hex(count)" },
		{ "my_poke", "I index == \"a\"", "0: 'int' is no string" },
		{ "my_poke", "I *widget", "0: 'struct widget' is not a number of up to 64 bits" },
		{ "my_poke", "I 1 << index", "5: this shift must be by a constant from 0 to 31" },
		{ "my_poke", "I widget->label ~ \"*a\"",
		  "16: ~ takes the start of a string and one star, as in \"/etc/*\"" },
		{ "my_make", "I retval < 0",
		  "7: 'void *' has no sign, so it is never below 0 "
		  "(cast it, or use --errors for calls that fail)" },
		{ "unknown", "A arg1->x",
		  "6: the type of arg1 is unknown (cast it, as in ((struct file *)arg1)->f_flags)" },
		{ "my_poke.constprop.0", "A index",
		  "0: there is no argument 'index' (the compiler may have changed the prototype "
		  "of this copy, so use arg1 to arg6)" },
		{ "my_mix",
		  "A a^b^c^d^e^f^a^b^c^d^e^f^a^b^c^d^e^f^a^b^c^d^e^f^a^b^c^d^e^f^a^b^c^d^e^f",
		  "the expression takes over 512 steps, or 16 words at once" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect(cases[i][2], cases[i][0], cases[i][1]);
	assert_non_null(strstr(shown("my_poke", "A widget->lo"), "tint, word, low, high, tag"));
}

static void keys_are_exact_and_come_without_the_result(void **state UNUSED)
{
	struct buffer raw[2] = { 0 };

	bench_call(0, 3);
	expect("index=3 | retval < 0=false", "my_poke", "--errors", "K index", "K retval < 0");
	for (uint64_t i = 0; i < 2; i++) {
		bench_call(0, i << 32 | 3);
		machine_run(&bench_machine, (const void *)bench_compiler.image.data,
			    KTRAIL_PART_ENTRY, &raw[i]);
	}
	assert_memory_equal(raw[0].data, raw[1].data, raw[0].length);
	buffer_free(&raw[0]);
	buffer_free(&raw[1]);
}

/* Whatever parses must give a problem or a program that keeps the ABI's rules. */
static void random_expressions_never_give_a_bad_program(void **state UNUSED)
{
	static const char *const starts[] = { "widget",
					      "index",
					      "retval",
					      "1",
					      "arg1",
					      "\"a\"",
					      "-2",
					      "TINT_RED",
					      "*widget",
					      "(char *)index",
					      "&widget->tag",
					      "(widget",
					      "sizeof(",
					      "entry(",
					      "current",
					      "a_tally",
					      "container_of(widget, struct widget, spots" };
	static const char *const joints[] = { "->next", "->tag",   "->grid", "->tilt", "->spots",
					      "[1]",	"[index]", ".x",     ")",      " + ",
					      " - ",	" == ",	   " && ",   " >> ",   " ^ ",
					      " ~ ",	":hex",	   ":str(",  ":x",     " / ",
					      " % ",	":ip",	   ":mac" };
	int compiled = 0;

	srandom(5);
	bench_call(at(&first), 1);
	for (int round = 0; round < 6000; round++) {
		struct buffer text = { 0 };
		struct problem problem = { 0 };
		struct expression expression;

		buffer_puts(&text, round % 2 ? "A " : "R ");
		for (int parts = random() % 5 + 1; parts--;) {
			if (strchr(" (", text.data[text.length - 1]))
				buffer_puts(&text, starts[random() % ARRAY_SIZE(starts)]);
			else
				buffer_puts(&text, joints[random() % ARRAY_SIZE(joints)]);
		}
		if (!expression_parse(&expression, buffer_string(&text) + 2, true, &problem))
			compiled += !!strstr(shown("my_poke", text.data), "retval=");
		assert_true(problem.at <= text.length - 2);
		expression_release(&expression);
		problem_release(&problem);
		buffer_free(&text);
	}
	assert_true(compiled > 500);
}

/* The text of the first value, as an interpreter that has nothing but this layout gives it. */
static void interpret(const void *layout, size_t size, const struct buffer *data,
		      struct buffer *text)
{
	struct interpreter *interpreter = interpreter_new(&(struct interpreter_source){ 0 });
	const struct raw_values raw = { &(struct func){ "my_poke", "" }, 7, false, data->data,
					data->length };
	struct buffer packed = { 0 };
	struct values values;
	struct value value;

	interpreter_add_layout(interpreter, raw.tag, layout, size);
	interpreter_read(interpreter, &raw, &packed);
	values = values_in(&packed);
	text->length = 0;
	if (values_next(&values, &value))
		buffer_puts(text, value.type == VALUE_FAULT ? "FAULT" : value.text);
	buffer_free(&packed);
	interpreter_free(interpreter);
}

static void a_layout_needs_no_types_and_may_be_damaged(void **state UNUSED)
{
	struct buffer data = { 0 }, layout = { 0 }, text = { 0 };
	const int complaints = dup(STDERR_FILENO);
	const void *bytes;
	size_t size;

	bench_call(at(&first));
	shown("my_poke", "A *widget");
	machine_run(&bench_machine, (const void *)bench_compiler.image.data, KTRAIL_PART_ENTRY,
		    &data);
	bytes = compiler_layout(&bench_compiler, &size);
	buffer_add(&layout, bytes, size);
	interpret(layout.data, size, &data, &text);
	assert_non_null(strstr(buffer_string(&text),
			       "tint=TINT_BLUE, {word=131073, {low=1, high=2}}, tag=\"full\""));
	close(STDERR_FILENO);
	for (size_t i = 0; i < 8 * size; i++) {
		layout.data[i / 8] ^= 1 << i % 8;
		interpret(layout.data, size, &data, &text);
		layout.data[i / 8] ^= 1 << i % 8;
	}
	interpret(layout.data, size - 1, &data, &text);
	dup2(complaints, STDERR_FILENO);
	close(complaints);
	assert_string_equal(buffer_string(&text), "FAULT");
	buffer_free(&data);
	buffer_free(&layout);
	buffer_free(&text);
}

static int open_own_types(void **state UNUSED)
{
	bench_open(bench_own_types());
	bench_compiler.facts.source = (struct fact_source){ find_flags, find_variable };
	machine_variable = link_variable;
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arguments_have_their_types_sign_and_width),
		cmocka_unit_test(errors_are_named_where_they_can_be_errors),
		cmocka_unit_test(paths_reach_members_bits_and_elements),
		cmocka_unit_test(text_is_told_from_data_and_from_room),
		cmocka_unit_test(structs_floats_and_variadics_follow_the_convention),
		cmocka_unit_test(without_types_words_are_guessed),
		cmocka_unit_test(syscalls_show_their_own_arguments),
		cmocka_unit_test(conditions_keep_and_drop),
		cmocka_unit_test(built_in_forms_are_those_of_c),
		cmocka_unit_test(the_return_can_compare_with_the_entry),
		cmocka_unit_test(types_choose_byte_order_addresses_and_flags),
		cmocka_unit_test(variables_need_a_cast_where_no_type_is_known),
		cmocka_unit_test(an_lvalue_gives_a_watchpoint_its_programs),
		cmocka_unit_test(arithmetic_is_that_of_c),
		cmocka_unit_test(mistakes_are_explained_at_their_place),
		cmocka_unit_test(keys_are_exact_and_come_without_the_result),
		cmocka_unit_test(random_expressions_never_give_a_bad_program),
		cmocka_unit_test(a_layout_needs_no_types_and_may_be_damaged),
	};

	return cmocka_run_group_tests(tests, open_own_types, bench_close);
}
