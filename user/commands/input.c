// SPDX-License-Identifier: GPL-2.0
/* Opens the files that a command reads, and replays them into a view. */
#include "commands/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "codec/decompress.h"
#include "commands/input_watch.h"
#include "dump/file.h"
#include "dump/replay.h"
#include "import/converter.h"
#include "import/text/unpack.h"
#include "model/losses.h"
#include "recording/writer.h"

const struct option_spec output_options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", option_string, 0 },
	{ 0 },
};

static int set_format(void *field, const char *option, const char *value)
{
	*(const char **)field = value;
	return option_choose(option, value, import_format_names) < 0 ? -1 : 0;
}

const struct option_spec input_options[] = {
	{ "input-format", 0, "NAME",
	  "read text as perf, folded, differential, function_graph, ftrace, bpftrace, bcc, dtrace "
	  "or dmesg (default: by its content)",
	  set_format, offsetof(struct input_settings, import.format) },
	{ "event", 0, "NAME",
	  "of several events of perf or ftrace, or maps of bpftrace, read this one", option_string,
	  offsetof(struct input_settings, import.event) },
	{ "addrs", 0, NULL,
	  "in other tools' stacks, show the address of a frame that has no symbol", option_flag,
	  offsetof(struct input_settings, import.addresses) },
	{ "unit", 0, "UNIT",
	  "what the numbers of folded stacks, bpftrace, bcc or DTrace count, such as ns or bytes",
	  option_string, offsetof(struct input_settings, import.unit) },
	{ 0 },
};

static void use_stdin(struct stream *stream)
{
	*stream = (struct stream){ .fd = STDIN_FILENO, .name = xstrdup("standard input") };
}

static int use_file(struct stream *stream, const char *path)
{
	char *inside = xasprintf("%s/data", path), magic[sizeof(PERF_MAGIC)] = "";

	*stream = (struct stream){ .name = xasprintf("'%s'", path) };
	/* With --threads or --kcore, perf.data is a folder. */
	stream->fd = open(inside, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	free(inside);
	if (stream->fd >= 0) {
		if (pread(stream->fd, magic, sizeof(magic) - 1, 0) > 0 &&
		    !strcmp(magic, PERF_MAGIC))
			return 0;
		close(stream->fd);
	}
	stream->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return stream->fd < 0 ? msg_errno("cannot open %s", stream->name) : 0;
}

static void close_input(struct stream *stream)
{
	if (stream->fd > STDIN_FILENO)
		close(stream->fd);
	free((char *)stream->name);
	stream_free(stream);
	*stream = (struct stream){ .fd = -1 };
}

static bool stdin_is_pipe_or_file(void)
{
	struct stat file;

	return !fstat(STDIN_FILENO, &file) && (S_ISFIFO(file.st_mode) || S_ISREG(file.st_mode));
}

static int use_default(struct stream *stream)
{
	use_stdin(stream);
	if (!stdin_is_pipe_or_file() || !stream_peek(stream, 1)) {
		close_input(stream);
		if (use_file(stream, RECORDING_DEFAULT_PATH)) {
			if (errno == ENOENT)
				msg_hint("make it with 'ktrail record', or name another file");
			return -1;
		}
	}
	msg_status("reading %s", stream->name);
	return 0;
}

static int use_path(struct stream *stream, const char *path)
{
	if (!path)
		return use_default(stream);
	if (strcmp(path, "-"))
		return use_file(stream, path);
	use_stdin(stream);
	return isatty(STDIN_FILENO) ? msg_error("standard input is a terminal, not a recording") :
				      0;
}

static void watch_progress(struct input_set *input_set)
{
	struct stat file;
	bool sized = !fstat(input_set->stream.fd, &file) && S_ISREG(file.st_mode);

	progress_start(&input_set->progress, sized ? file.st_size : 0);
	progress_add(&input_set->progress, input_set->stream.window.length);
	input_set->stream.progress = &input_set->progress;
}

static int open_next(struct input_set *input_set)
{
	const char *path = input_set->paths ? input_set->paths[input_set->replayed] : NULL;
	struct stream *stream = &input_set->stream;
	int status = 0;

	input_set->import = (struct import){ 0 };
	if (use_path(stream, path))
		return -1;
	array_push(&input_set->names, xstrdup(stream->name));
	watch_progress(input_set);
	unpack_compression(stream);
	input_set->is_dump = dump_file_recognize(stream);
	if (!input_set->is_dump && !recording_recognize(stream))
		status = import_recognize(&input_set->import, stream,
					  stream->fd == STDIN_FILENO ? NULL : path);
	progress_clear();
	return status;
}

static void close_latest(struct input_set *input_set)
{
	recording_free(&input_set->recording);
	input_set->recording = (struct recording){ 0 };
	close_input(&input_set->stream);
}

static void release(struct input_set *input_set)
{
	close_latest(input_set);
	for (size_t i = 0; i < input_set->names.count; i++)
		free(input_set->names.items[i]);
	array_free(&input_set->names);
	free(input_set->unit);
	filter_options_free(&input_set->settings.filter);
}

/* Inputs are opened one at a time, but a mistake in the last should not wait for the others. */
static int check_paths(const struct input_set *input_set)
{
	struct stat in, out;
	bool to_file = !fstat(input_set->output.fd, &out) && S_ISREG(out.st_mode);
	int piped = 0;

	for (int i = 0; i < input_set->count; i++) {
		const char *path = input_set->paths ? input_set->paths[i] : NULL;
		bool is_stdin = path && !strcmp(path, "-");
		int fd = is_stdin ? STDIN_FILENO : input_set->stream.fd;

		if (is_stdin && piped++)
			return msg_error(
				"standard input can be read only once, but '-' is given twice");
		if (path && !is_stdin ? stat(path, &in) : fstat(fd, &in))
			return msg_errno("cannot open '%s'", path ?: "-");
		if (to_file && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return msg_error(
				"the output would overwrite the input, %s%s%s; give -o another name",
				i ? "'" : "", i ? path : input_set->stream.name, i ? "'" : "");
	}
	return 0;
}

int input_set_open_all(struct input_set *input_set, char *const *paths, int count,
		       const char *output_path)
{
	*input_set = (struct input_set){ .paths = count ? paths : NULL, .count = MAX(count, 1) };
	if (!open_next(input_set) && !output_open(&input_set->output, output_path)) {
		if (!check_paths(input_set))
			return 0;
		output_abandon(&input_set->output);
	}
	release(input_set);
	return -1;
}

int input_set_open(struct input_set *input_set, const struct command *command,
		   const struct arguments *arguments, const char *output_path)
{
	if (arguments->count > 1)
		command_misuse(command, "%s reads one file, and '%s' is a second", command->name,
			       arguments->operands[1]);
	return input_set_open_all(input_set, arguments->operands, arguments->count, output_path);
}

static int replay(struct input_set *input_set, struct sink *sink)
{
	struct import *import = &input_set->import;
	int status;

	if (import->importer)
		status = import_replay(import, &input_set->recording, &input_set->stream, sink);
	else if (input_set->is_dump)
		status = dump_replay(&input_set->recording, &input_set->stream, sink);
	else
		status = recording_replay(&input_set->recording, &input_set->stream, sink);
	input_set->annotated |= import->annotated;
	progress_clear();
	return status;
}

int input_set_replay(struct input_set *input_set, struct sink *sink)
{
	int status = 0;

	if (input_set->replayed) {
		input_set_remark(input_set);
		close_latest(input_set);
		status = open_next(input_set);
	}
	sink = filter_sink_new(sink, &input_set->settings.filter);
	import_configure(&input_set->import, &input_set->settings.import);
	if (import_is_folded(&input_set->import))
		input_set->import.lending = merged_tree_sink_borrow(sink, &input_set->import.loan);
	sink = input_watch(input_set, sink);
	status = status ?: replay(input_set, sink);
	input_set->replayed++;
	sink->destroy(sink);
	return status;
}

int input_set_merge(struct input_set *input_set, struct merged_tree *tree)
{
	int status = 0;

	input_set->settings.filter.clip = true;
	while (!status && input_set_more(input_set))
		status = input_set_replay(input_set, merged_tree_sink_new(tree));
	merged_tree_finish(tree);
	return status;
}

void input_set_remark(const struct input_set *input_set)
{
	const struct run *run = &input_set->recording.run;

	if (input_set->count > 1 && losses_total(run))
		msg_status("in %s:", input_set->stream.name);
	losses_report(run);
	if (input_set->recording.calls || input_set->recording.samples)
		return;
	msg_status("%s holds no %s", input_set->stream.name, run->unit ? "samples" : "calls");
	if (!input_set->import.importer && !run->unit && !run->incomplete && !losses_total(run))
		msg_hint(
			"no traced task called a hooked function; 'ktrail record -a' traces everyone");
}

int input_set_close(struct input_set *input_set, int status)
{
	if (status < 0)
		output_abandon(&input_set->output);
	else
		status = output_close(&input_set->output);
	release(input_set);
	return status < 0 ? -1 : 0;
}
