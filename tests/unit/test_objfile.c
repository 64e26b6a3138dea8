// SPDX-License-Identifier: GPL-2.0
/* Modules' files, made here, whose BTF is split from the kernel's in both ways. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "value_bench.h"

#define ITEM 2 /* the id of struct item, in every base */

static const char section_names[] = "\0.names\0.symtab\0.BTF\0.BTF.base\0.modinfo\0work";
static char path[32];
static int fd;

static size_t name_offset(const char *name)
{
	return (char *)memmem(section_names, sizeof(section_names), name, strlen(name) + 1) -
	       section_names;
}

static void add_section(Elf *elf, const char *name, int type, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	*data = (Elf_Data){ (void *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 8 };
	*elf64_getshdr(section) =
		(Elf64_Shdr){ .sh_name = name_offset(name), .sh_type = type, .sh_link = 1 };
}

static void add_btf(Elf *elf, const char *name, const struct btf *btf)
{
	uint32_t size;
	const void *bytes = btf__raw_data(btf, &size);

	add_section(elf, name, SHT_PROGBITS, bytes, size);
}

/* A module `made` that defines int work(struct item *item). It frees @base. */
static void write_module(struct btf *base, bool with_base, const char *info, size_t info_size)
{
	Elf64_Sym symbols[2] = { [1] = { name_offset("work"), STT_FUNC, .st_shndx = 1 } };
	struct btf *btf = btf__new_empty_split(base);
	int pointer = btf__add_ptr(btf, ITEM), prototype = btf__add_func_proto(btf, 1);
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	Elf64_Ehdr *header = elf64_newehdr(elf);

	btf__add_func_param(btf, "item", pointer);
	btf__add_func(btf, "work", BTF_FUNC_STATIC, prototype);
	header->e_type = ET_REL;
	header->e_version = EV_CURRENT;
	header->e_shstrndx = 1;
	add_section(elf, ".names", SHT_STRTAB, section_names, sizeof(section_names));
	add_section(elf, ".symtab", SHT_SYMTAB, symbols, sizeof(symbols));
	add_section(elf, ".modinfo", SHT_PROGBITS, info, info_size);
	add_btf(elf, ".BTF", btf);
	if (with_base)
		add_btf(elf, ".BTF.base", base);
	assert_true(elf_update(elf, ELF_C_WRITE) > 0);
	elf_end(elf);
	btf__free(btf);
	btf__free(base);
}

static struct btf *make_base(const char *member)
{
	struct btf *btf = btf__new_empty();

	btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	assert_int_equal(btf__add_struct(btf, "item", 4), ITEM);
	if (member)
		btf__add_field(btf, member, 1, 0, 0);
	return btf;
}

static void assert_item_has_its_member(void)
{
	struct prototype prototype;
	struct member member;

	assert_null(library_add_file(&bench_compiler.library, path));
	prototype_find(&bench_compiler.library, "made", "work", 1, &prototype);
	assert_int_equal(prototype.guess_reason, NOT_GUESSED);
	assert_true(type_find_member(type_target(prototype.parameters[0].type), "weight", &member));
}

static void btf_goes_on_from_the_kernels(void **state UNUSED)
{
	write_module(make_base("weight"), false, "name=made", 9);
	assert_item_has_its_member();
}

static void an_outline_of_the_kernels_types_is_filled_in(void **state UNUSED)
{
	write_module(make_base(NULL), true, "name=made", 9);
	assert_item_has_its_member();
}

static void btf_for_another_base_is_not_believed(void **state UNUSED)
{
	write_module(make_base("height_"), false, "name=made", 9);
	assert_non_null(strstr(library_add_file(&bench_compiler.library, path), "neither BTF"));
}

static void a_module_for_another_kernel_is_refused(void **state UNUSED)
{
	static const char info[] = "name=made\0vermagic=2.6.0 SMP";

	write_module(make_base("weight"), false, info, sizeof(info));
	assert_non_null(strstr(library_add_file(&bench_compiler.library, path), "another kernel"));
}

static int start(void **state UNUSED)
{
	elf_version(EV_CURRENT);
	bench_open(make_base("weight"));
	fd = memfd_create("module", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return fd < 0;
}

static int finish(void **state)
{
	close(fd);
	return bench_close(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(btf_goes_on_from_the_kernels),
		TEST(an_outline_of_the_kernels_types_is_filled_in),
		TEST(btf_for_another_base_is_not_believed),
		TEST(a_module_for_another_kernel_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
