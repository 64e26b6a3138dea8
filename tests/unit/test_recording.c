// SPDX-License-Identifier: GPL-2.0
/* What the writer of recordings is given, the reader gives back; and --keep-last. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/map.h"
#include "base/units.h"
#include "recording/reader.h"
#include "recording/writer.h"

#define PATH "test.data"
#define WINDOW (64 << 10)

/* Each event as a hash of all that it means, whatever its ids. */
struct witness {
	struct sink sink;
	const struct catalog *catalog;
	ARRAY(uint64_t) hashes;
};

static char folder[] = "/tmp/ktrail-test.XXXXXX";
static uint64_t seed, bytes[40];

static uint64_t any(void)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return seed ^ seed >> 32;
}

static uint64_t below(uint64_t limit)
{
	return any() % limit;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text) + 1);
}

#define HASH_NUMBERS(hash, ...) \
	hash_bytes(hash, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static uint64_t hash_func(uint64_t hash, const struct catalog *catalog, uint32_t id)
{
	const struct func *func = catalog_func(catalog, id);

	return hash_text(hash_text(hash + func->space, func->name), func->module);
}

static uint64_t hash_stack(uint64_t hash, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = catalog_stack(catalog, id);

	for (uint32_t i = 0; i < stack->count; i++) {
		const struct frame *frame = &stack->frames[i];

		hash = HASH_NUMBERS(hash_func(hash, catalog, frame->func), frame->offset,
				    frame->line, frame->inlined);
		hash = hash_text(hash, frame->file ? catalog_string(catalog, frame->file) : "");
	}
	return hash + stack->cut;
}

static uint64_t hash_event(const struct catalog *catalog, const struct event *event)
{
	const struct task *task = catalog_task(catalog, event->task);
	uint64_t hash = HASH_NUMBERS(hash_text(0, task->comm), task->key, task->pid, task->tid,
				     event->time, event->cpu, event->depth, event->kind,
				     event->context, event->continued);

	if (event->stack)
		hash = hash_stack(hash, catalog, event->stack);
	if (event->kind == EVENT_HANDOFF && event->func)
		return HASH_NUMBERS(hash_func(hash, catalog, event->func), event->link, event->via);
	if (event->kind > EVENT_RETURN)
		return HASH_NUMBERS(hash, event->count, event->weight, event->state);
	if (event->values)
		hash = hash_bytes(hash, event->values->data, event->values->size);
	return event->kind == EVENT_ENTRY ? hash_func(hash, catalog, event->func) :
					    HASH_NUMBERS(hash, event->untimed);
}

static int witness_begin(struct sink *sink, const struct run *run UNUSED,
			 const struct catalog *catalog)
{
	((struct witness *)sink)->catalog = catalog;
	return 0;
}

static int witness_events(struct sink *sink, const struct event *events, size_t count)
{
	struct witness *witness = (struct witness *)sink;

	for (size_t i = 0; i < count; i++) {
		assert_int_not_equal(events[i].kind, EVENT_BREAK);
		array_push(&witness->hashes, hash_event(witness->catalog, &events[i]));
	}
	return 0;
}

static int witness_end(struct sink *sink UNUSED)
{
	return 0;
}

static struct witness new_witness(void)
{
	return (struct witness){ { witness_begin, witness_events, NULL, witness_end } };
}

static uint32_t any_func(struct catalog *catalog)
{
	struct func func = { .module = below(2) ? "" : "ext4", .space = below(SPACES) };
	struct formatted name = format_number(below(100));

	func.name = name.text;
	return catalog_add_func(catalog, &func);
}

static uint32_t any_stack(struct catalog *catalog)
{
	struct frame frames[4] = { 0 };
	bool source = below(2);

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		frames[i] = (struct frame){ any_func(catalog), any() >> below(64) };
		if (source) {
			frames[i].file = catalog_add_string(catalog, format_number(below(9)).text);
			frames[i].line = any();
			frames[i].inlined = below(2);
		}
	}
	return catalog_add_stack(catalog, &(struct stack){ frames, below(5), below(2) });
}

static void add_link_or_wait(struct catalog *catalog, struct event *event)
{
	if (event->kind >= EVENT_WOKEN) {
		event->sleeper = any();
		event->stack = below(2) ? any_stack(catalog) : 0;
	} else {
		event->link = any();
	}
	if (event->kind == EVENT_HANDOFF) {
		event->via = below(VIAS);
		event->func = below(2) ? any_func(catalog) : 0;
	} else if (event->kind == EVENT_FATE) {
		event->fate = below(FATES);
		event->other = any();
	} else if (event->kind == EVENT_WAIT_PART) {
		event->state = below(WAIT_STATES);
		event->weight = any();
	}
}

static struct event any_event(struct catalog *catalog, struct values *values)
{
	static const uint8_t others[] = { EVENT_GAP,	 EVENT_EXIT,	  EVENT_PREEMPTED,
					  EVENT_BLOCKED, EVENT_RESUMED,	  EVENT_SAMPLE,
					  EVENT_HANDOFF, EVENT_WORK,	  EVENT_FATE,
					  EVENT_WOKEN,	 EVENT_WAIT_PART, EVENT_BEHIND };
	struct event event = {
		.time = any() >> below(64),
		.task = catalog_add_task(catalog, &(struct task){ below(3), 7, below(3), "cat" }),
		.cpu = below(8) ? below(2) : any(),
		.kind = below(4) ? below(2) : others[below(ARRAY_SIZE(others))],
		.context = below(8) ? CONTEXT_TASK : below(CONTEXTS),
	};

	if (event.kind <= EVENT_RETURN)
		event.depth = below(50) ? below(3) : UINT16_MAX;
	if (event.kind <= EVENT_RETURN && !below(4)) {
		bytes[below(ARRAY_SIZE(bytes))] = any();
		*values = (struct values){ (uint8_t *)bytes, 1 + below(sizeof(bytes)) };
		event.values = values;
	}
	if (event.kind == EVENT_ENTRY)
		event.func = any_func(catalog);
	if (event.kind == EVENT_RETURN && !below(4))
		event.untimed = below(UNTIMED_LIMIT);
	if (event.kind == EVENT_SAMPLE || (event.kind == EVENT_ENTRY && !below(4)))
		event.stack = any_stack(catalog);
	if (event.kind == EVENT_SAMPLE)
		event.weight = any();
	if (event.kind == EVENT_SAMPLE || event.kind == EVENT_GAP)
		event.count = 1 + below(1000);
	if (event.kind >= EVENT_HANDOFF)
		add_link_or_wait(catalog, &event);
	return event;
}

/* The same events for the same seed. `calls` gets how many came before each. */
static void make_events(struct sink *sink, const struct run *run, size_t count, uint64_t *calls)
{
	struct catalog *catalog = catalog_new();
	struct values values;
	uint64_t sum = 0;

	seed = 1;
	memset(bytes, 0, sizeof(bytes));
	assert_int_equal(sink->begin(sink, run, catalog), 0);
	for (size_t i = 0; i < count; i++) {
		struct event event = any_event(catalog, &values);

		if (calls)
			calls[i] = sum;
		sum += event.kind == EVENT_SAMPLE ? event.count : event.kind == EVENT_ENTRY;
		assert_int_equal(sink->events(sink, &event, 1), 0);
	}
	assert_int_equal(sink->end(sink), 0);
	catalog_free(catalog);
}

static void write_file(const struct run *run, size_t count, uint64_t keep_last)
{
	struct sink *sink = recording_sink_new(PATH, keep_last);

	assert_non_null(sink);
	make_events(sink, run, count, NULL);
	sink->destroy(sink);
}

static struct witness read_file(struct recording *recording)
{
	struct stream stream = { .fd = open(PATH, O_RDONLY), .name = PATH };
	struct witness witness = new_witness();

	assert_int_equal(recording_replay(recording, &stream, &witness.sink), 0);
	close(stream.fd);
	stream_free(&stream);
	return witness;
}

static off_t file_size(void)
{
	struct stat file;

	return stat(PATH, &file) ? 0 : file.st_size;
}

static void events_come_back_as_they_were(void **state UNUSED)
{
	struct witness written = new_witness(), read;
	const size_t count = 100000;
	struct recording recording;

	make_events(&written.sink, &(struct run){ 0 }, count, NULL);
	write_file(&(struct run){ 0 }, count, 0);
	read = read_file(&recording);
	assert_int_equal(read.hashes.count, count);
	assert_true(!memcmp(read.hashes.items, written.hashes.items, count * sizeof(uint64_t)));
	assert_false(recording.run.incomplete);
	recording_free(&recording);
	array_free(&written.hashes);
	array_free(&read.hashes);
}

static void the_facts_of_a_run_come_back(void **state UNUSED)
{
	struct run run = { .kernel = "k",
			   .arch = "a",
			   .host = "h",
			   .command = "c",
			   .targets = "t",
			   .filters = "f",
			   .profile_kind = "p",
			   .unit = "u",
			   .remarks = "one\ntwo\n",
			   .functions = 3,
			   .start = 4,
			   .wall_offset = 5,
			   .log_offset = -6,
			   .cost_inside = 7,
			   .cost_whole = 8,
			   .now = 9 };
	struct recording recording;
	const struct run *read = &recording.run;
	char *text;

	for (int loss = 0; loss < LOSSES; loss++)
		run.lost[loss] = UINT64_MAX - loss;
	write_file(&run, 0, 0);
	read_file(&recording);
	text = xasprintf("%s%s%s%s%s%s%s%s %s%u %lu %ld %ld %u %u %lu", read->kernel, read->arch,
			 read->host, read->command, read->targets, read->filters,
			 read->profile_kind, read->unit, read->remarks, read->functions,
			 read->start, read->wall_offset, read->log_offset, read->cost_inside,
			 read->cost_whole, read->now);
	assert_string_equal(text, "kahctfpu one\ntwo\n3 4 5 -6 7 8 9");
	assert_memory_equal(read->lost, run.lost, sizeof(run.lost));
	free(text);
	recording_free(&recording);
}

/* The file must hold a stretch of the events, and count the calls before it. Returns its end. */
static size_t check_window(size_t count)
{
	uint64_t *calls = xcalloc(count, sizeof(*calls));
	struct witness written = new_witness(), read;
	struct recording recording;
	size_t first = 0, length;

	make_events(&written.sink, &(struct run){ 0 }, count, calls);
	read = read_file(&recording);
	length = read.hashes.count;
	assert_true(length > 0);
	while (first + length <= count &&
	       memcmp(written.hashes.items + first, read.hashes.items, length * sizeof(uint64_t)))
		first++;
	assert_true(first + length <= count);
	assert_int_equal(recording.run.lost[LOSS_OVERWRITTEN], calls[first]);
	assert_true(file_size() <= WINDOW * 11 / 10);
	assert_true(!first || file_size() >= WINDOW * 3 / 4);
	/* These events take some 30 bytes each, with their names. */
	assert_true(!first || length >= WINDOW / 60);
	recording_free(&recording);
	array_free(&written.hashes);
	array_free(&read.hashes);
	free(calls);
	return first + length;
}

static void a_window_keeps_the_newest_events(void **state UNUSED)
{
	for (size_t count = 1; count < 30000; count += 37 + count / 4) {
		write_file(&(struct run){ 0 }, count, WINDOW);
		assert_int_equal(check_window(count), count);
	}
}

static void a_window_opens_wherever_its_writer_is_killed(void **state UNUSED)
{
	const size_t count = 20000;

	for (int round = 0; round < 10; round++) {
		pid_t child;

		unlink(PATH);
		child = fork();
		if (!child) {
			write_file(&(struct run){ 0 }, count, WINDOW);
			_exit(0);
		}
		while (file_size() < WINDOW / 2 && !waitpid(child, NULL, WNOHANG))
			usleep(100);
		usleep(round * 3000);
		if (!waitpid(child, NULL, WNOHANG) && !kill(child, SIGKILL))
			waitpid(child, NULL, 0);
		check_window(count);
	}
}

static void a_window_needs_room_and_a_file(void **state UNUSED)
{
	assert_null(recording_sink_new(PATH, WINDOW - 1));
	assert_null(recording_sink_new("/dev/null", WINDOW));
}

static void the_earlier_file_goes_aside_only_once_the_new_one_begins(void **state UNUSED)
{
	struct sink *sink;
	struct stat file;
	off_t size;

	write_file(&(struct run){ 0 }, 100, 0);
	size = file_size();
	sink = recording_sink_new(PATH, 0);
	sink->destroy(sink);
	assert_int_equal(file_size(), size);
	write_file(&(struct run){ 0 }, 1, 0);
	assert_true(file_size() < size);
	assert_int_equal(stat(PATH ".old", &file), 0);
	assert_int_equal(file.st_size, size);
	assert_int_equal(file.st_mode & 0777, 0600);
}

static int enter_folder(void **state UNUSED)
{
	return !mkdtemp(folder) || chdir(folder);
}

static int remove_folder(void **state UNUSED)
{
	unlink(PATH);
	unlink(PATH ".old");
	return rmdir(folder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_come_back_as_they_were),
		cmocka_unit_test(the_facts_of_a_run_come_back),
		cmocka_unit_test(a_window_keeps_the_newest_events),
		cmocka_unit_test(a_window_opens_wherever_its_writer_is_killed),
		cmocka_unit_test(a_window_needs_room_and_a_file),
		cmocka_unit_test(the_earlier_file_goes_aside_only_once_the_new_one_begins),
	};

	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
