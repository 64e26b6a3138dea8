// SPDX-License-Identifier: GPL-2.0
/* Samples land anywhere in a PLT, so every byte of it needs its name. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "elf/arch.h"
#include "elf/symtab.h"
#include "symbols/address_info.h"

struct subject {
	struct address_infos infos;
	struct binary *binary;
};

static struct subject open_subject(const char *path)
{
	struct subject subject = { { catalog_new(), .no_inline = true },
				   binary_new(path, open(path, O_RDONLY | O_CLOEXEC)) };

	assert_true(binary_load(subject.binary));
	return subject;
}

static void close_subject(struct subject *subject)
{
	catalog_free(subject->infos.catalog);
	address_infos_release(&subject->infos);
	binary_free(subject->binary);
}

static const char *name_at(struct subject *subject, uint64_t address)
{
	struct address_info *info;
	uint64_t offset;

	assert_true(binary_offset(subject->binary, address, &offset));
	info = address_info_at(&subject->infos, subject->binary, offset);
	address_info_name(&subject->infos, info);
	return catalog_func(subject->infos.catalog, info->frames[0].func)->name;
}

static GElf_Shdr plt_of(const struct subject *subject)
{
	GElf_Shdr header;

	assert_non_null(gelf_getshdr(elf_section(subject->binary->elf, ".plt"), &header));
	return header;
}

static const struct link_map *libc(void **handle)
{
	struct link_map *library;

	*handle = dlopen("libc.so.6", RTLD_LAZY);
	assert_int_equal(dlinfo(*handle, RTLD_DI_LINKMAP, &library), 0);
	return library;
}

static void no_byte_is_nameless(void **state UNUSED)
{
	void *handle;
	const char *const paths[] = { "/proc/self/exe", libc(&handle)->l_name };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct subject subject = open_subject(paths[i]);
		GElf_Shdr plt = plt_of(&subject);

		assert_string_equal(name_at(&subject, plt.sh_addr), ".plt");
		for (uint64_t at = 0; at < plt.sh_size; at++)
			assert_non_null(strstr(name_at(&subject, plt.sh_addr + at), "plt"));
		close_subject(&subject);
	}
	dlclose(handle);
}

static void imports_are_named_as_objdump_names_them(void **state UNUSED)
{
	struct subject subject = open_subject("/proc/self/exe");
	char *command = xasprintf("objdump -d -j .plt -j .plt.sec -j .plt.got /proc/%d/exe | "
				  "grep '^0.*@plt>:'",
				  getpid());
	FILE *labels = popen(command, "re"); /* NOLINT(cert-env33-c) */
	size_t count = 0;

	for (char line[256]; fgets(line, sizeof(line), labels); count++) {
		uint64_t address = strtoull(line, NULL, 16);

		*strchr(line, '>') = '\0';
		assert_string_equal(name_at(&subject, address), strchr(line, '<') + 1);
		assert_string_equal(name_at(&subject, address + 7), strchr(line, '<') + 1);
	}
	assert_true(count > 50);
	pclose(labels);
	free(command);
	close_subject(&subject);
}

/* The C library calls its own IFUNCs through slots whose relocations name no symbol. */
static void an_ifuncs_stub_leads_to_that_function(void **state UNUSED)
{
	void *handle;
	const struct link_map *library = libc(&handle);
	struct subject subject = open_subject(library->l_name);
	const struct symtab *symtab = symtab_of(subject.binary);
	uint64_t stub = 0, slot;

	for (size_t i = 0; i < symtab->best.count; i++)
		if (symtab->best.items[i].stub && !strcmp(symtab->best.items[i].name, "strlen"))
			stub = symtab->best.items[i].range.start;
	assert_string_equal(name_at(&subject, stub), "strlen@plt");
	slot = arch_plt_slot(binary_bytes(subject.binary, stub, 16), 16, stub);
	assert_ptr_equal(*(void **)(library->l_addr + slot), dlsym(handle, "strlen"));
	close_subject(&subject);
	dlclose(handle);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_byte_is_nameless),
		cmocka_unit_test(imports_are_named_as_objdump_names_them),
		cmocka_unit_test(an_ifuncs_stub_leads_to_that_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
