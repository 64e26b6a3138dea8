// SPDX-License-Identifier: GPL-2.0
/* Reads /tmp/perf-PID.map, in which a runtime names the code that it generates. */
#include "symbols/jit.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define MAX_RECENT 128
#define MAX_READ (1 << 30)

static bool parse_hex(char **text, uint64_t *value)
{
	char *start = *text;

	if (!isxdigit((unsigned char)*start))
		return false;
	*value = strtoull(start, text, 16);
	if (!isblank((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* "START SIZE NAME", where the name may hold anything. */
static bool parse_line(char *line, struct jit_entry *entry)
{
	uint64_t start, size;

	line[strcspn(line, "\r")] = '\0';
	line += strspn(line, " \t");
	if (!parse_hex(&line, &start) || !parse_hex(&line, &size) || !*line || start + size < start)
		return false;
	*entry = (struct jit_entry){ { start, start + size }, line };
	return true;
}

/* The last line may still be in the writing, so it is used but read again next time. */
static void parse(struct jit_map *map, char *text, size_t length)
{
	for (char *line = text, *limit = text + length, *end; line < limit; line = end + 1) {
		struct jit_entry entry;

		end = memchr(line, '\n', limit - line) ?: limit;
		*end = '\0';
		if (parse_line(line, &entry))
			array_push(&map->recent, entry);
		else if (end < limit && *line)
			map->bad_lines++;
		if (end < limit)
			map->consumed += end + 1 - line;
	}
}

static void read_tail(const struct jit_map *map, int fd, char tail[JIT_TAIL])
{
	off_t length = MIN(map->consumed, JIT_TAIL);

	memset(tail, 0, JIT_TAIL);
	if (pread(fd, tail, length, map->consumed - length) != length)
		memset(tail, 0, JIT_TAIL);
}

static bool was_rewritten(const struct jit_map *map, int fd, const struct stat *now)
{
	char tail[JIT_TAIL];

	read_tail(map, fd, tail);
	return map->consumed &&
	       (now->st_ino != map->status.st_ino || now->st_size <= map->status.st_size ||
		memcmp(tail, map->tail, JIT_TAIL));
}

void jit_read(struct jit_map *map, int fd, bool keep)
{
	struct stat now;
	ssize_t length;
	char *text;

	if (fstat(fd, &now) ||
	    (now.st_ino == map->status.st_ino && now.st_size == map->status.st_size &&
	     timespec_ns(now.st_mtim) == timespec_ns(map->status.st_mtim)))
		return;
	if (was_rewritten(map, fd, &now)) {
		if (keep)
			return;
		map->sorted.count = map->recent.count = 0;
		map->consumed = 0;
		map->bad_lines = 0;
	}
	map->status = now;
	length = MIN(now.st_size - map->consumed, MAX_READ);
	text = xmalloc(length + 1);
	array_push(&map->texts, text);
	length = pread(fd, text, length, map->consumed);
	parse(map, text, MAX(length, 0));
	read_tail(map, fd, map->tail);
}

struct aged_entry {
	struct jit_entry entry;
	size_t age; /* higher is later */
};

/* Code is replaced whole, so an entry that a later one overlaps is dropped whole. */
static void sort_in(struct jit_map *map)
{
	ARRAY(struct aged_entry) all = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < map->sorted.count; i++)
		array_push(&all, (struct aged_entry){ map->sorted.items[i] });
	for (size_t i = 0; i < map->recent.count; i++)
		if (map->recent.items[i].range.end > map->recent.items[i].range.start)
			array_push(&all, (struct aged_entry){ map->recent.items[i], i + 1 });
	array_sort(&all, addr_range_compare);
	for (size_t i = 0; i < all.count; i++) {
		if (!kept || all.items[i].entry.range.start >= all.items[kept - 1].entry.range.end)
			all.items[kept++] = all.items[i];
		else if (all.items[i].age > all.items[kept - 1].age)
			all.items[kept - 1] = all.items[i];
	}
	map->sorted.count = map->recent.count = 0;
	for (size_t i = 0; i < kept; i++)
		array_push(&map->sorted, all.items[i].entry);
	array_free(&all);
}

bool jit_find(struct jit_map *map, uint64_t address, struct jit_entry *entry)
{
	const struct jit_entry *found;

	if (map->recent.count > MAX_RECENT)
		sort_in(map);
	for (size_t i = map->recent.count; i--;) {
		*entry = map->recent.items[i];
		if (address >= entry->range.start && address < entry->range.end)
			return true;
	}
	found = addr_range_find(&map->sorted, address);
	if (found)
		*entry = *found;
	return found;
}

void jit_release(struct jit_map *map)
{
	for (size_t i = 0; i < map->texts.count; i++)
		free(map->texts.items[i]);
	array_free(&map->texts);
	array_free(&map->sorted);
	array_free(&map->recent);
}
