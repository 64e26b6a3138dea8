// SPDX-License-Identifier: GPL-2.0
/* Perf maps, kernel symbols, source lines and the sites of uprobes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/profile/syscalls.h"
#include "symbols/jit.h"
#include "symbols/kernel/stacks.h"
#include "symbols/probes/exits.h"
#include "symbols/probes/probe.h"
#include "symbols/symbols.h"

#define SELF "/proc/self/exe"

static const char *jit_name(struct jit_map *map, uint64_t address)
{
	struct jit_entry entry;

	return jit_find(map, address, &entry) ? entry.name : "";
}

static void a_perf_map_grows_and_is_rewritten(void **state UNUSED)
{
	int fd = memfd_create("map", 0);
	struct jit_map map = { 0 };

	dprintf(fd,
		"0x1000 0x20 int a.b(long, int)\n2000 10 La/B;::run\r\nbad\n-1 2 x\n3000 10 hal");
	jit_read(&map, fd, false);
	assert_string_equal(jit_name(&map, 0x1010), "int a.b(long, int)");
	assert_string_equal(jit_name(&map, 0x1020), "");
	assert_string_equal(jit_name(&map, 0x2000), "La/B;::run");
	assert_int_equal(map.bad_lines, 2);

	dprintf(fd, "f\n1008 10 newer\n");
	for (int i = 0; i < 1000; i++)
		dprintf(fd, "%x 10 f%d\n", 0x100000 - 0x10 * (i % 500), i);
	jit_read(&map, fd, false);
	assert_string_equal(jit_name(&map, 0x3000), "half");
	assert_string_equal(jit_name(&map, 0x1010), "newer");
	assert_string_equal(jit_name(&map, 0x100000 - 0x10 * 7), "f507");
	assert_int_equal(map.bad_lines, 2);

	assert_int_equal(ftruncate(fd, 0) | lseek(fd, 0, SEEK_SET), 0);
	dprintf(fd, "2000 10 afresh\n");
	jit_read(&map, fd, true);
	assert_string_equal(jit_name(&map, 0x2000), "La/B;::run");
	jit_read(&map, fd, false);
	assert_string_equal(jit_name(&map, 0x2000), "afresh");
	assert_string_equal(jit_name(&map, 0x3000), "");
	jit_release(&map);
	close(fd);
}

static const char *frame_label(const struct catalog *catalog, uint32_t stack, uint32_t index)
{
	assert_true(index < catalog_stack(catalog, stack)->count);
	return catalog_label(catalog, catalog_stack(catalog, stack)->frames[index].func);
}

static void kernel_addresses_have_no_neighbours_name(void **state UNUSED)
{
	static const struct {
		uint64_t address;
		const char *label;
	} cases[] = {
		{ 0x0fff, "[unknown]" },  { 0x1000, "first" },	    { 0x1150, "first" },
		{ 0x1200, "[unknown]" },  { 0x1800, "[unknown]" },  { 0x2008, "[unknown]" },
		{ 0x500ff, "m:work" },	  { 0x50100, "[unknown]" }, { 0x90010, "bpf:bpf_prog_1" },
		{ 0x9f000, "[unknown]" },
	};
	struct kernel_names names = { catalog_new() };
	struct buffer text = { 0 };

	buffer_puts(&text,
		    "1000 T first\n1000 T alias\n1100 t first.cold\n1200 T _etext\n2000 D data\n"
		    "50000 t work\t[m]\n90000 t bpf_prog_1\t[bpf]\n");
	kernel_names_parse(&names, &text, "m 256 0 - Live 0x50000 (O)\n");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		names.modules_checked = monotonic_ns(); /* keeps the real symbols out */
		assert_string_equal(frame_label(names.catalog,
						kernel_stack(&names, &cases[i].address, 1, false),
						0),
				    cases[i].label);
	}
	/* A call can be a function's last instruction. */
	assert_string_equal(
		frame_label(names.catalog,
			    kernel_stack(&names, (uint64_t[]){ 0x1000, 0x1200 }, 2, false), 1),
		"first");
	catalog_free(names.catalog);
	kernel_names_release(&names);
}

static __attribute__((noinline)) uint64_t return_address(void)
{
	__asm__ volatile(""); /* or two calls become one */
	return (uintptr_t)__builtin_return_address(0);
}

static inline __attribute__((always_inline)) uint64_t inlined_call(uint32_t *line)
{
	return *line = __LINE__, return_address();
}

static void frames_have_source_lines(void **state UNUSED)
{
	struct catalog *catalog = catalog_new();
	struct symbols *symbols = symbols_open(catalog, &(struct symbols_options){ 0 }, NULL);
	uint32_t lines[2] = { 0 }, id;
	uint64_t addresses[] = { return_address(), (lines[1] = __LINE__, inlined_call(lines)) };
	const struct stack *stack;

	id = symbols_stack(symbols, getpid(), 0, 0, &(struct user_stack){ addresses, 2, .skip = 1 },
			   1);
	stack = catalog_stack(catalog, id);
	assert_int_equal(stack->count, 2);
	assert_string_equal(frame_label(catalog, id, 0), "inlined_call");
	assert_string_equal(frame_label(catalog, id, 1), __func__);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(stack->frames[i].inlined, !i);
		assert_int_equal(stack->frames[i].line, lines[i]);
		assert_non_null(strstr(catalog_string(catalog, stack->frames[i].file), __FILE__));
	}
	symbols_close(symbols);
	catalog_free(catalog);
}

/* The names of the sites, each followed by a space. */
static void assert_sites(const char *binary, const char *symbol, const char *expected)
{
	struct buffer names = { 0 };
	struct probe_sites found;

	assert_int_equal(probe_find(&found, binary, symbol, 0, true), 0);
	for (size_t i = 0; i < found.sites.count; i++)
		buffer_printf(&names, "%s ", found.sites.items[i].name);
	assert_string_equal(buffer_string(&names), expected);
	buffer_free(&names);
	probe_sites_release(&found);
}

int probed(int number) __asm__("_ZN5outer6probedEi");
int probed_alias(int number) __attribute__((alias("_ZN5outer6probedEi")));
int probed_clone(int number) __asm__("cloned.isra.0");
int probed_cold(int number) __asm__("cloned.cold");

int probed(int number)
{
	return number + 1;
}

int probed_clone(int number)
{
	return number + 2;
}

int probed_cold(int number)
{
	return number + 3;
}

static void targets_find_their_functions(void **state UNUSED)
{
	assert_sites(SELF, "outer::probed", "outer::probed ");
	assert_sites(SELF, "_ZN5outer6probedEi", "outer::probed ");
	assert_sites(SELF, "probed_alias", "probed_alias ");
	assert_sites(SELF, "[op][ur][to][eb][re][:d][:_]*", "probed_alias ");
	assert_sites(SELF, "cloned", "cloned.isra.0 ");
	assert_sites(SELF, "cloned*", "cloned.isra.0 ");
	assert_sites(SELF, "_start", "_start ");
	assert_sites(SELF, "ftruncate", "");
	assert_sites("libc", "fgetc", "fgetc ");
	assert_sites("c", "vfork", "vfork ");
	assert_sites("libc.so.6", "realpath", "realpath realpath ");
	assert_sites("libc", "realpath@GLIBC_2.3", "realpath ");
}

/* The file's bytes at the site are those that this process runs. */
static void offsets_lead_to_the_code(void **state UNUSED)
{
	void *libc = dlopen("libc.so.6", RTLD_LAZY);
	static const char *const names[] = { "fopen", "strlen" }; /* the second is an IFUNC */

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct probe_sites found;

		assert_int_equal(probe_find(&found, "libc", names[i], getpid(), false), 0);
		assert_int_equal(found.sites.count, 1);
		assert_string_equal(found.binary->name, "libc.so.6");
		assert_memory_equal(binary_bytes(found.binary, found.sites.items[0].address, 64),
				    dlsym(libc, names[i]), 64);
		probe_sites_release(&found);
	}
	dlclose(libc);
}

static void go_is_entered_after_its_stack_check(void **state UNUSED)
{
	struct exits exits = { 0 };
	struct probe_sites found;

	if (access("/usr/bin/gofmt", X_OK))
		skip();
	assert_int_equal(probe_find(&found, "/usr/bin/gofmt", "main.main", 0, true), 0);
	assert_int_equal(found.sites.count, 1);
	exits_find(&exits, (struct code_address){ found.binary, found.sites.items[0].address });
	assert_in_range(exits.entry - found.sites.items[0].address, 1, 32);
	assert_false(exits.entry_only);
	assert_true(exits.all.count);
	array_free(&exits.all);
	probe_sites_release(&found);
}

static void assert_refused(const char *binary, const char *symbol, const char *expected)
{
	int log = memfd_create("stderr", 0), saved = dup(STDERR_FILENO), status;
	struct probe_sites found;
	char text[1024] = "";

	dup2(log, STDERR_FILENO);
	status = probe_find(&found, binary, symbol, 0, false);
	dup2(saved, STDERR_FILENO);
	assert_int_equal(status, -1);
	assert_true(pread(log, text, sizeof(text) - 1, 0) > 0);
	if (!strstr(text, expected))
		fail_msg("'%s' lacks '%s'", text, expected);
	probe_sites_release(&found);
	close(log);
	close(saved);
}

static void mistaken_targets_are_explained(void **state UNUSED)
{
	assert_refused("libnothing", "f", "no program 'libnothing' on PATH, and no library");
	assert_refused("./nothing", "f", "No such file");
	assert_refused("/etc/passwd", "f", "not an ELF");
	assert_refused("/dev/null", "f", "not a regular file");
	assert_refused("libc", "fgetcc", "'fgetc'");
	assert_refused("libc", "fgetc@GLIBC_1", "another version");
	assert_refused("libc", "zzz*", "no function that matches");
	assert_refused(SELF, "probed", "'outer::probed'");
	assert_refused(SELF, "ftruncate", "u:libc:ftruncate");
	assert_refused("true", "usage_of_nothing", "stripped");
}

static void syscalls_have_names(void **state UNUSED)
{
	assert_string_equal(syscall_name(SYS_read).text, "read");
	assert_string_equal(syscall_name(SYS_rseq).text, "rseq");
	assert_string_equal(syscall_name(SYS_clone3).text, "clone3");
	assert_string_equal(syscall_name(400).text, "400");
	assert_string_equal(syscall_name(9999).text, "9999");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_perf_map_grows_and_is_rewritten),
		cmocka_unit_test(kernel_addresses_have_no_neighbours_name),
		cmocka_unit_test(frames_have_source_lines),
		cmocka_unit_test(targets_find_their_functions),
		cmocka_unit_test(offsets_lead_to_the_code),
		cmocka_unit_test(go_is_entered_after_its_stack_check),
		cmocka_unit_test(mistaken_targets_are_explained),
		cmocka_unit_test(syscalls_have_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
