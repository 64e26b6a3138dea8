// SPDX-License-Identifier: GPL-2.0
/* Finds the text of the kernel's and its modules' source lines, where the files are at hand. */
#include "symbols/kernel/source_text.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "elf/debuginfod.h"
#include "os/kernel.h"

/* Frees the path, which may be NULL. Only the first file that is found is read. */
static void read_lines(struct source_text *text, char *path)
{
	struct stat status;
	FILE *file = NULL;
	char *line = NULL;
	size_t size;

	if (path && !text->lines.count && !stat(path, &status) && S_ISREG(status.st_mode))
		file = fopen(path, "re");
	while (file && getline(&line, &size, file) >= 0) {
		const char *start = line + strspn(line, " \t");
		char *copy = xstrndup(start, strcspn(start, "\r\n"));

		for (char *tab = copy; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		array_push(&text->lines, copy);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
}

static bool is_newer(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_mtime > b.st_mtime;
}

/* The tree may have been built elsewhere, so ever shorter ends of the path are tried. */
static void search_tree(struct source_text *text, char *root, const char *file)
{
	for (; strchr(file, '/'); file = strchr(file, '/') + 1)
		read_lines(text, xasprintf("%s/%s", root, file));
	free(root);
}

static void find_file(struct source_text *text, const struct debug_unit *unit, const char *folder,
		      const struct place *place)
{
	const char *release = kernel_release(), *file = place->file;
	char *built = *file == '/' ? xstrdup(file) : xasprintf("%s/%s", place->folder ?: ".", file);

	/* It has been edited since it was compiled, so its lines have moved. */
	if (is_newer(built, unit->path)) {
		free(built);
		return;
	}
	read_lines(text, xstrdup(built));
	if (folder)
		search_tree(text, xstrdup(folder), file);
	search_tree(text, xasprintf("/lib/modules/%s/source", release), file);
	search_tree(text,
		    xasprintf("/usr/src/linux-source-%d.%d", atoi(release),
			      atoi(strchr(release, '.') + 1)),
		    file);
	if (!text->lines.count && unit->fetched)
		read_lines(text, debuginfod_fetch(debug_unit_id(unit), built));
	free(built);
}

const char *source_text_line(struct source_text *text, const struct debug_unit *unit,
			     const char *folder, const struct place *place)
{
	if (text->file != place->file) {
		source_text_release(text);
		text->file = place->file;
		find_file(text, unit, folder, place);
	}
	return place->line <= text->lines.count ? text->lines.items[place->line - 1] : NULL;
}

void source_text_release(struct source_text *text)
{
	string_array_free(&text->lines);
}
