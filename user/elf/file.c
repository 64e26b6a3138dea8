// SPDX-License-Identifier: GPL-2.0
/* Opens files safely, and finds the sections of ELF files. */
#include "elf/file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

int open_regular(int root, const char *path, int flags, struct stat *status)
{
	int fd;

	if (root >= 0)
		path += strspn(path, "/");
	else
		root = AT_FDCWD;
	/* Merely opening a device can have effects. */
	if (fstatat(root, path, status, 0) || !S_ISREG(status->st_mode))
		return -1;
	fd = openat(root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	if (fd >= 0 && (fstat(fd, status) || !S_ISREG(status->st_mode))) {
		close(fd);
		return -1;
	}
	return fd;
}

Elf_Scn *elf_section(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return section;
	return NULL;
}

Elf_Data *elf_section_data(Elf *elf, const char *name)
{
	Elf_Data *data = elf_getdata(elf_section(elf, name), NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

char *elf_module_info(Elf *elf, const char *key)
{
	Elf_Data *data = elf_section_data(elf, ".modinfo");
	size_t length;

	for (size_t at = 0; data && at < data->d_size; at += length + 1) {
		const char *entry = (const char *)data->d_buf + at;
		char *value;

		length = strnlen(entry, data->d_size - at);
		if (length < strlen(key) || strncmp(entry, key, strlen(key)))
			continue;
		value = xstrndup(entry + strlen(key), length - strlen(key));
		value[strcspn(value, " ")] = '\0';
		return value;
	}
	return NULL;
}
