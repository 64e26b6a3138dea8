// SPDX-License-Identifier: GPL-2.0
/* Feeds the importers damaged text, under the sanitizers, and checks the events that come out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <unistd.h>

#include "import/import.h"
#include "import/text/parse_cache.h"
#include "model/merged_tree.h"

#define ROUNDS 600

static const char *const seeds[] = {
	"a;b_[k];c_[i] 1.5e2\na;--;d_[w] 7\n",
	"a;b 1 2\nc 0.5 3\n",
	"# hostname : h\nmy app 7/8 [001] K 5.000001:          9 cycles:u: \n"
	"\tffffffff81000000 f+0x1 ([kernel.kallsyms])\n  a.c:3\n"
	"\t            1000 La/B;::f->La/C;::g+0x4 (/tmp/perf-1.map)\n"
	"\t            2000 a<(b)1>::operator<<(int)::c (/a (deleted))\n\n"
	"dd 9 6.0: PERF_RECORD_LOST lost 3\n"
	"dd 9 6.1: 2 cpu/cycles/u:      7f0000001000 [unknown] (/b.ko)\n",
	"name 12345 \n\t            1000 f\n\t            2000\n\nname\n\t            1000 f\n",
	" 0)               |  a [m](x=1, y) {\n 0)   ==========> |\n 0) + 11.000 us   |    b(); /* = -2 */\n"
	" 0)               |    schedule() {\n 0)  a-1  =>  b-2\nCPU:0 [LOST 3 EVENTS]\n"
	" 1)   2.000 us    |    } /* schedule */\n 1.000001 | 1)  c-3 | d.h1. | 9 us |  } /* a ret=0x1 */\n",
	"cpus=2\n a-1 [000] 1.000001: funcgraph_entry:          |  do_exit() {\n"
	" a-1   0d.s1. 1.000002: funcgraph_entry: 1.0 us |    irq_enter();\n"
	" a-1 [000] 1.000003: sched_switch: a:1 [120] R ==> b:2 [120]\n"
	" b-2 [000] 1.000004: funcgraph_exit: # 2000 us |  }\n",
	" 0) 4.0 us |    } /* b */\n 1) 3.0 us |  }\n 0) 5.0 us |  } /* a = -2 */\n",
	" a-2 (  1) [000] ..... 1.0: g <-f\n a-2 [000] 1.2: <stack trace>\n => f+0x1/0x2 [m]\n"
	" a-2   0..... 14us+: <user stack trace>\n => /a[+0x12] <0000000000001000>\n",
	"> [ 1.5][ T7] WARNING: CPU: 2 PID: 4 at a.c:8 f+0x2/0x4\n<4>CPU: 2 PID: 4 Comm: w Not tainted\n"
	"4,1,2,-;Call Trace:\n <TASK>\nDec 29 10:06:52 a kernel:  g+0x1/0x2 [m]\n ? h+0x1/0x2\n",
	"@a[cat, \n    f+1\n, \n    g+2\n    ret_from_fork+3\n, 7]: 30\n@a[\n    f+1\n]: \n[1, 2) 3 |@|\n",
	"    b'f'\n    --\n    unix`g+0x1\n    0x1000 h+0x2 [a]\n    -   cat (7)\n        30\n\n",
};

static void damage(struct buffer *text, unsigned int *seed)
{
	static const char bytes[] = " \t\n\r():;|{}[]<>/*-+.=0f9#\xff";
	size_t at = rand_r(seed) % text->length, length = 1 + rand_r(seed) % 24;

	length = MIN(length, text->length - at);
	switch (rand_r(seed) % 3) {
	case 0:
		text->data[at] = bytes[rand_r(seed) % sizeof(bytes)];
		break;
	case 1:
		memmove(text->data + at, text->data + at + length, text->length - at - length);
		text->length -= length;
		break;
	default:
		buffer_room(text, length);
		memmove(text->data + at + length, text->data + at, text->length - at);
		text->length += length;
	}
}

/* Returns whether it was read. What the source counted must be what the sink got. */
static bool read_into_profile(const struct buffer *text)
{
	/* With no slack in the window, a step past the text is caught. */
	struct stream stream = { .name = "text", .ended = true };
	struct recording recording = { 0 };
	struct import import = { 0 };
	struct merged_tree tree;
	struct sink *sink;
	bool read;

	stream.window = (struct buffer){ malloc(text->length), text->length, text->length };
	memcpy(stream.window.data, text->data, text->length);
	merged_tree_init(&tree, WEIGHT_WALL);
	sink = merged_tree_sink_new(&tree);
	read = !import_recognize(&import, &stream, NULL) &&
	       !import_replay(&import, &recording, &stream, sink);
	if (read)
		assert_int_equal(tree.calls, recording.calls);
	sink->destroy(sink);
	merged_tree_free(&tree);
	recording_free(&recording);
	stream_free(&stream);
	return read;
}

static void damaged_text_is_read_or_refused(void **state UNUSED)
{
	FILE *messages = tmpfile();
	int saved = dup(STDERR_FILENO);
	unsigned int seed = 1;

	assert_non_null(messages);
	__sanitizer_set_report_fd((void *)(intptr_t)saved);
	dup2(fileno(messages), STDERR_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(seeds); i++) {
		unsigned int read = 0;

		for (int round = 0; round < ROUNDS; round++) {
			struct buffer text = { 0 };

			buffer_puts(&text, seeds[i]);
			buffer_puts(&text, seeds[i]);
			for (int harm = round % 12; harm && text.length > 24; harm--)
				damage(&text, &seed);
			read += read_into_profile(&text);
			buffer_free(&text);
		}
		assert_in_range(read, ROUNDS / 2, ROUNDS);
	}
	dup2(saved, STDERR_FILENO);
	fclose(messages);
}

static void a_full_parse_cache_forgets_but_never_lies(void **state UNUSED)
{
	struct parse_cache cache = { 0 };
	char text[200] = { 0 };
	struct span span = { text, text + sizeof(text) };
	uint32_t count = 150000, kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		memcpy(text, &i, sizeof(i));
		parse_cache_tidy(&cache);
		assert_null(parse_cache_find(&cache, span));
		assert_non_null(parse_cache_add(&cache, span, &i, sizeof(i)));
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct cache_entry *entry;

		memcpy(text, &i, sizeof(i));
		entry = parse_cache_find(&cache, span);
		if (entry)
			assert_memory_equal(entry->data, &i, sizeof(i));
		kept += !!entry;
	}
	assert_in_range(kept, 1, count / 2);
	parse_cache_free(&cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_text_is_read_or_refused),
		cmocka_unit_test(a_full_parse_cache_forgets_but_never_lies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
