// SPDX-License-Identifier: GPL-2.0
/* Reads C type names, as casts and the table of syscalls have them. */
#include <dirent.h>
#include <stdio.h>

#include "base/alloc.h"
#include "types/library.h"

/* What the words of a type name add up to. */
struct specifiers {
	const char *name; /* a tag or a typedef */
	const char *width; /* "char", "short" or "long" */
	int kind;
	bool integer;
	bool is_signed;
	bool is_unsigned;
	bool constant;
};

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word))
		words++;
	return *words;
}

static bool is_integer_word(const char *word)
{
	return is_one_of(word, (const char *const[]){ "char", "short", "int", "long", "signed",
						      "unsigned", NULL });
}

static bool is_qualifier(const char *word)
{
	return is_one_of(word, (const char *const[]){ "const", "volatile", "__user", NULL });
}

static int tag_kind(const char *word)
{
	if (!strcmp(word, "struct"))
		return BTF_KIND_STRUCT;
	if (!strcmp(word, "union"))
		return BTF_KIND_UNION;
	return strcmp(word, "enum") ? 0 : BTF_KIND_ENUM;
}

bool is_type_word(const char *word)
{
	return is_integer_word(word) || is_qualifier(word) || tag_kind(word) ||
	       !strcmp(word, "void") || type_builtin(word).id;
}

static bool take_word(struct specifiers *all, const char *word)
{
	if (is_qualifier(word)) {
		all->constant |= !strcmp(word, "const");
		return true;
	}
	if (all->name)
		return false;
	if (is_integer_word(word)) {
		all->integer = true;
		all->is_signed |= !strcmp(word, "signed");
		all->is_unsigned |= !strcmp(word, "unsigned");
		if (!strstr(word, "signed") && strcmp(word, "int"))
			all->width = word;
	} else if (tag_kind(word) && !all->kind) {
		all->kind = tag_kind(word);
	} else {
		all->name = word;
	}
	return !all->integer || !(all->kind || all->name);
}

static struct type integer_type(const struct specifiers *all)
{
	const char *width = all->width ?: "int";
	const char *sign = all->is_signed && !strcmp(width, "char") ? "signed " : "";
	char name[32];

	snprintf(name, sizeof(name), "%s%s", all->is_unsigned ? "unsigned " : sign, width);
	return type_builtin(name);
}

static bool find_in(struct typeset *set, const struct specifiers *all, struct type *type)
{
	return set &&
	       (type_find(set, all->name, all->kind ?: BTF_KIND_TYPEDEF, type) ||
		(all->kind == BTF_KIND_ENUM && type_find(set, all->name, BTF_KIND_ENUM64, type)));
}

static bool find_anywhere(struct library *library, const struct specifiers *all, struct type *type)
{
	DIR *folder = opendir("/sys/kernel/btf");
	const struct dirent *entry;

	while (folder && (entry = readdir(folder)))
		if (*entry->d_name != '.' && strcmp(entry->d_name, "vmlinux"))
			library_module(library, entry->d_name);
	if (folder)
		closedir(folder);
	for (size_t i = 0; i < library->modules.count; i++)
		if (find_in(library_types(library, library->modules.items[i]->module), all, type))
			return true;
	return false;
}

static bool find(struct library *library, const char *module, const struct specifiers *all,
		 struct type *type)
{
	if (all->integer) {
		*type = integer_type(all);
		return true;
	}
	if (!all->name)
		return false;
	*type = type_builtin(all->name);
	if (!all->kind && (type->id || !strcmp(all->name, "void")))
		return true;
	return find_in(library_types(library, module) ?: library_types(library, ""), all, type) ||
	       find_anywhere(library, all, type);
}

bool library_parse_type(struct library *library, const char *module, const char *text,
			struct type *type)
{
	char *copy = xstrndup(text, strcspn(text, "*")), *rest = copy, *word;
	struct specifiers all = { 0 };
	bool good = true;

	while (good && (word = strsep(&rest, " \t")))
		good = !*word || take_word(&all, word);
	good = good && find(library, module, &all, type);
	free(copy);
	type->constant = all.constant;
	for (; *text; text++)
		type->stars += *text == '*';
	return good;
}
