// SPDX-License-Identifier: GPL-2.0
/* Keeps the memory mappings of processes over time, to name addresses after they have exited. */
#include "symbols/image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"

/* Files are dated by a clock that lags by up to a tick, and a fork's time is an estimate. */
#define TICK_NS (10 * NS_PER_MS)
#define DATE_SLACK_NS (500 * NS_PER_MS)
#define MAX_JIT_REMARKS 3
#define MAX_TIMES_GONE 3

static struct image *latest(const struct images *images, uint32_t pid)
{
	uint32_t id = map_get(&images->latest, pid);

	return id ? images->all.items[id - 1] : NULL;
}

/* Notes what will be needed to find its files and its perf map once it has gone. */
static void inspect(struct images *images, struct image *image)
{
	char status[8192], *line;

	files_find_root(&images->files, image->pid, &image->root);
	if (!proc_read(image->pid, image->pid, "status", status, sizeof(status)))
		return;
	line = strstr(status, "\nUid:");
	if (line)
		sscanf(line, " Uid: %*u %u", &image->user);
	line = strstr(status, "\nNStgid:");
	if (!line)
		return;
	*strchrnul(line + 1, '\n') = '\0';
	line = strrchr(line, '\t');
	if (line && atoi(line) > 0)
		image->inner_pid = atoi(line);
}

/* @until is the wall time of the exec that ended the image, or 0. */
static void read_jit_map(struct images *images, struct image *image, uint64_t until)
{
	struct stat status;
	char path[48];
	int fd;

	snprintf(path, sizeof(path), "/tmp/perf-%u.map", image->inner_pid);
	fd = image->replaced ? -1 : open_regular(image->root, path, O_NOFOLLOW, &status);
	if (fd < 0)
		return;
	if (status.st_uid && status.st_uid != image->user && status.st_uid != geteuid())
		inspect(images, image);
	image->jit_refused = NULL;
	if (status.st_uid && status.st_uid != image->user && status.st_uid != geteuid()) {
		image->jit_refused = "belongs to another user than";
	} else if (timespec_ns(status.st_mtim) + DATE_SLACK_NS < image->born) {
		image->jit_refused = "is older than";
	} else if (!until || image->jit || timespec_ns(status.st_mtim) + TICK_NS < until) {
		if (!image->jit)
			image->jit = xcalloc(1, sizeof(*image->jit));
		jit_read(image->jit, fd, until);
	}
	close(fd);
}

static struct image *add_image(struct images *images, uint32_t pid, uint64_t time)
{
	struct image *image = xmalloc(sizeof(*image)), *earlier = latest(images, pid);

	*image = (struct image){ pid, time, earlier, .inner_pid = pid, .root = -1 };
	array_push(&images->all, image);
	map_set(&images->latest, pid, images->all.count);
	if (earlier)
		earlier->replaced = true;
	return image;
}

static const struct mapping *find_mapping(const struct image *image, uint64_t address,
					  uint64_t time)
{
	const struct mapping *later = NULL;

	for (const struct image *owner = image; owner; owner = owner->parent) {
		for (size_t i = owner->mappings.count; i--;) {
			const struct mapping *mapping = &owner->mappings.items[i];

			if (address < mapping->range.start || address >= mapping->range.end)
				continue;
			if (mapping->time <= time)
				return mapping;
			if (owner == image)
				later = mapping;
		}
		time = owner->start;
	}
	/* Clocks differ a little, and /proc tells of a mapping only afterwards. */
	return later;
}

struct mapped_location image_locate(const struct image *image, uint64_t address, uint64_t time)
{
	const struct mapping *mapping = find_mapping(image, address, time);

	if (!mapping)
		return (struct mapped_location){ 0 };
	return (struct mapped_location){ true, mapping->binary,
					 address - mapping->range.start + mapping->offset };
}

/* Runtimes flip their code between writable and executable all day, which changes nothing here. */
static bool is_known(const struct image *image, const struct mapping *new)
{
	for (size_t i = image->mappings.count; i--;) {
		const struct mapping *old = &image->mappings.items[i];

		if (old->range.end <= new->range.start || old->range.start >= new->range.end)
			continue;
		if (old->binary != new->binary ||
		    (old->binary &&
		     old->range.start - old->offset != new->range.start - new->offset))
			return false;
		if (old->range.start <= new->range.start && old->range.end >= new->range.end)
			return true;
	}
	return false;
}

static void note_generating(struct images *images, struct image *image)
{
	image->generates_code = true;
	array_push(&images->generating, image);
	inspect(images, image);
}

static void add_mapping(struct images *images, struct image *image, const struct mapped_file *file,
			uint64_t time)
{
	struct mapping mapping = { file->range, file->offset, time,
				   files_find(&images->files, file, image->root) };
	bool generated = mapping.binary ? !strncmp(file->path, "/memfd:", 7) : file->path[0] != '[';

	if (!is_known(image, &mapping))
		array_push(&image->mappings, mapping);
	if (generated && !image->generates_code)
		note_generating(images, image);
}

static bool scan_maps(struct images *images, struct image *image, uint32_t tid, uint64_t time)
{
	struct mapped_file file = { .pid = tid, .wall_time = UINT64_MAX };
	char path[48], *line = NULL, access[5];
	unsigned int major, minor;
	size_t size = 0;
	bool any = false;
	FILE *maps;
	int name;

	snprintf(path, sizeof(path), "/proc/%u/maps", tid);
	maps = fopen(path, "re");
	if (!maps)
		return true;
	while (getline(&line, &size, maps) > 0) {
		any = true;
		*strchrnul(line, '\n') = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &file.range.start, &file.range.end, access, &file.offset, &major, &minor,
			   &file.inode, &name) != 7 ||
		    access[2] != 'x')
			continue;
		file.device = makedev(major, minor);
		file.path = line + name;
		add_mapping(images, image, &file, time);
	}
	free(line);
	fclose(maps);
	return any;
}

void images_scan(struct images *images, uint32_t pid, uint64_t time)
{
	struct image *image = latest(images, pid) ?: add_image(images, pid, 0);
	u32_array threads = { 0 };
	struct proc_stat stat;

	image->scan_round = images->round + 1;
	if (!proc_stat(pid, pid, &stat) || stat.kernel_thread)
		return;
	image->born = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + stat.started;
	inspect(images, image);
	if (scan_maps(images, image, pid, time))
		return;
	/* A first thread that has exited shows no mappings. */
	proc_threads(pid, &threads);
	if (threads.count > 1)
		scan_maps(images, image, *array_last(&threads), time);
	array_free(&threads);
}

struct image *images_find(struct images *images, uint32_t pid, uint64_t time)
{
	struct image *image;

	if (!latest(images, pid))
		images_scan(images, pid, 0);
	for (image = latest(images, pid); image->start > time && image->earlier;)
		image = image->earlier;
	return image;
}

void images_fork(struct images *images, uint32_t pid, uint32_t parent_pid, uint64_t time,
		 uint64_t wall_time)
{
	struct image *parent = images_find(images, parent_pid, time);
	struct image *image = add_image(images, pid, time);

	image->parent = parent;
	image->born = wall_time;
	image->user = parent->user;
	image->root = parent->root;
	if (parent->generates_code)
		note_generating(images, image);
}

void images_exec(struct images *images, uint32_t pid, uint64_t time, uint64_t wall_time)
{
	struct image *before = latest(images, pid), *image;

	/* The last chance, unless the next program has already made the map its own. */
	if (before && before->generates_code)
		read_jit_map(images, before, wall_time);
	image = add_image(images, pid, time);

	if (before) {
		image->born = before->born;
		image->inner_pid = before->inner_pid;
		image->user = before->user;
		image->root = before->root;
	}
	inspect(images, image);
}

void images_map(struct images *images, const struct mapped_file *file, uint64_t time)
{
	add_mapping(images, images_find(images, file->pid, time), file, time);
}

void images_exit(struct images *images, uint32_t pid)
{
	struct image *image = latest(images, pid);

	if (!image)
		return;
	image->exited = true;
	if (image->generates_code)
		read_jit_map(images, image, 0);
}

void images_read_maps(struct images *images)
{
	size_t count = 0;

	for (size_t i = 0; i < images->generating.count; i++) {
		struct image *image = images->generating.items[i];

		if (image->replaced || image->exited)
			continue;
		read_jit_map(images, image, 0);
		images->generating.items[count++] = image;
	}
	images->generating.count = count;
}

bool image_find_generated(struct images *images, struct image *image, uint64_t address,
			  struct jit_entry *entry)
{
	for (; image; image = image->parent) {
		if (image->jit_round <= images->round)
			read_jit_map(images, image, 0);
		image->jit_round = images->round + 1;
		if (image->jit && jit_find(image->jit, address, entry))
			return true;
	}
	return false;
}

void images_remarks(const struct images *images, struct buffer *remarks)
{
	for (size_t i = 0, shown = 0; i < images->all.count && shown < MAX_JIT_REMARKS; i++) {
		const struct image *image = images->all.items[i];
		uint64_t bad = image->jit ? image->jit->bad_lines : 0;

		if (image->jit_refused)
			buffer_printf(remarks,
				      "/tmp/perf-%u.map %s process %u, so it was not used\n",
				      image->inner_pid, image->jit_refused, image->pid);
		else if (bad)
			buffer_printf(remarks, "/tmp/perf-%u.map: skipped %s bad line%s\n",
				      image->inner_pid, format_count(bad).text, plural(bad));
		shown += image->jit_refused || bad;
	}
}

static void free_image(struct image *image)
{
	if (image->jit)
		jit_release(image->jit);
	free(image->jit);
	array_free(&image->mappings);
	free(image);
}

static bool is_forgotten(const struct image *image)
{
	return image->times_gone == MAX_TIMES_GONE;
}

/* A child comes after its parent, so going backwards settles it first. */
static void count_absences(struct images *images)
{
	for (size_t i = 0; i < images->all.count; i++) {
		struct image *image = images->all.items[i];

		if (image->replaced || (image->exited && kill(image->pid, 0) && errno == ESRCH))
			image->times_gone++;
	}
	for (size_t i = images->all.count; i--;) {
		const struct image *image = images->all.items[i];

		if (!is_forgotten(image) && image->parent && is_forgotten(image->parent))
			image->parent->times_gone--;
	}
}

void images_forget_exited(struct images *images)
{
	size_t count = 0;

	images_read_maps(images);
	count_absences(images);
	for (size_t i = 0; i < images->all.count; i++) {
		struct image *image = images->all.items[i];

		while (image->earlier && is_forgotten(image->earlier))
			image->earlier = image->earlier->earlier;
	}
	map_free(&images->latest);
	for (size_t i = 0; i < images->all.count; i++) {
		struct image *image = images->all.items[i];

		if (is_forgotten(image)) {
			free_image(image);
			continue;
		}
		images->all.items[count++] = image;
		if (!image->replaced)
			map_set(&images->latest, image->pid, count);
	}
	images->all.count = count;
}

void images_release(struct images *images)
{
	for (size_t i = 0; i < images->all.count; i++)
		free_image(images->all.items[i]);
	array_free(&images->all);
	array_free(&images->generating);
	map_free(&images->latest);
	files_release(&images->files);
}
