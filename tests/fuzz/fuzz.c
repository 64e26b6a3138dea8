// SPDX-License-Identifier: GPL-2.0
/* Runs ktrail's own commands in this process, so that what a parser lets through meets a view. */
#include "fuzz.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "commands/commands.h"

#define MOST_WORDS 16

/* '@' stands for the file. */
static const char *const views[] = {
	"tree @",
	"tree -f +time,comm,cpu,self,offcpu,dmesg --no-fold @",
	"tree -D 3 -t 10ns --since 1us --subtract-cost @",
	"report @",
	"report --bottom-up @",
	"report -g @",
	"info @",
	"info --json @",
	"flame @",
	"flame --flamechart @",
	"flame --reverse --inverted @",
	"latency --json --by stack @",
	"latency @",
	"diff @ @",
	"export --format folded @",
	"export --format jsonl @",
	"export --format chrome @",
	"export --format pprof @",
	"export --format dot @",
	"flame --format html @",
};

int fuzz_file(const void *data, size_t size)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	if (fd < 0 || ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size)
		err(1, "the input file");
	return fd;
}

static void save(const char *path, const char *view, const void *data, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		err(1, "%s", path);
	fprintf(stderr, "ktrail %s, where @ is %s\n", view, path);
}

void fuzz_view(const void *data, size_t size)
{
	const char *view = views[size % ARRAY_SIZE(views)], *saved = getenv("KTRAIL_FUZZ_SAVE");
	char *path = xasprintf("/proc/self/fd/%d", fuzz_file(data, size));
	char *line = xasprintf("ktrail %s", view), *rest = line, *words[MOST_WORDS];
	int count = 0;

	if (saved)
		save(saved, view, data, size);
	for (; (words[count] = strsep(&rest, " ")); count++)
		if (*words[count] == '@')
			words[count] = path;
	if (command_main(count, words) > 1)
		abort();
	free(line);
	free(path);
}
