// SPDX-License-Identifier: GPL-2.0
/*
 * Imports bpftrace's maps that have stacks among their keys:
 *
 *	@name[cat,
 *	    vfs_read+1
 *	    ksys_read+111
 *	,
 *	    read+13
 *	]: 30
 *
 * The other keys become the outermost frames, in their order.
 */
#include "base/alloc.h"
#include "import/event_choice.h"
#include "import/symbol.h"

enum state {
	BETWEEN,
	IN_KEYS,
	IN_HISTOGRAM,
};

struct bpftrace {
	struct reading *reading;
	struct event_choice maps;
	struct buffer map; /* the name of the entry's */
	ARRAY(struct frame) keys; /* that are no stacks */
	size_t stack; /* where the latest begins among the frames */
	uint64_t weight;
	uint64_t line; /* where the entry began */
	enum state state;
};

/* Takes "@name[", and gives "@name". */
static bool take_map(struct span *text, struct span *name)
{
	const char *bracket = span_starts(*text, "@") ? span_first(*text, '[') : NULL;

	if (!bracket || span_first((struct span){ text->start, bracket }, ' '))
		return false;
	*name = (struct span){ text->start, bracket };
	text->start = bracket + 1;
	return true;
}

static bool opens_stack(struct span text, struct span *name)
{
	text = span_trim(text);
	return take_map(&text, name) && (span_empty(text) || span_ends(text, ","));
}

static enum likeness recognize(struct span text)
{
	struct span name;

	if (opens_stack(text, &name))
		return SURE;
	return take_map(&text, &name) && span_find(text, "]:") ? POSSIBLE : UNLIKE;
}

/* The kernel's stack lies nearer than the user's, in whichever order the script names them. */
static void end_stack(struct bpftrace *bpftrace)
{
	struct reading *reading = bpftrace->reading;
	size_t before = bpftrace->stack, count = reading->frames.count;

	if (symbol_find_kernel(reading, before) && before &&
	    catalog_func(reading->recording->catalog, reading->frames.items->func)->space !=
		    SPACE_KERNEL) {
		array_reserve(&reading->frames, count + before);
		memcpy(reading->frames.items + count, reading->frames.items,
		       before * sizeof(struct frame));
		memmove(reading->frames.items, reading->frames.items + before,
			count * sizeof(struct frame));
	}
	bpftrace->stack = count;
}

static void end_entry(struct bpftrace *bpftrace)
{
	struct span map = { bpftrace->map.data, bpftrace->map.data + bpftrace->map.length };
	struct reading *reading = bpftrace->reading;

	bpftrace->state = BETWEEN;
	reading->data_lines += reading->line - bpftrace->line + 1;
	while (bpftrace->keys.count)
		array_push(&reading->frames, bpftrace->keys.items[--bpftrace->keys.count]);
	if (!reading_too_deep(reading, reading->frames.count) &&
	    event_choice_admit(&bpftrace->maps, reading, map))
		reading_push(reading, &(struct event){ .kind = EVENT_SAMPLE,
						       .stack = reading->frames.count ?
									reading_stack(reading) :
									0,
						       .weight = bpftrace->weight });
}

/* A number, or what stats() makes: "count 3, average 2, total 6". */
static bool parse_value(struct span text, uint64_t *weight)
{
	const char *total = span_find(text, "total ");

	if (!total)
		return span_number(text, weight);
	text.start = total + strlen("total ");
	take_prefix(&text, "= ");
	return take_number(&text, weight);
}

/* Keys that are no stacks, and perhaps the entry's end. */
static void read_keys(struct bpftrace *bpftrace, struct span text)
{
	const char *end = span_find(text, "]:");
	struct span keys = { text.start, end ?: text.end }, value;

	while (!span_empty(keys)) {
		struct span key = span_trim(take_until(&keys, ','));

		if (!span_empty(key))
			array_push(&bpftrace->keys, symbol_mark(bpftrace->reading, key));
	}
	if (!end)
		return;
	value = span_trim((struct span){ end + strlen("]:"), text.end });
	if (span_empty(value)) {
		bpftrace->state = IN_HISTOGRAM;
	} else if (parse_value(value, &bpftrace->weight)) {
		end_entry(bpftrace);
	} else {
		bpftrace->state = BETWEEN;
		reading_reject_since(bpftrace->reading, bpftrace->line, text);
	}
}

/* "[128, 256)   3 |@@@   |". The stack weighs as much as all its buckets count. */
static bool read_bucket(struct bpftrace *bpftrace, struct span text)
{
	struct span bucket = span_trim(take_until(&text, '|'));
	uint64_t count;

	return !span_empty(text) && span_number(take_last_word(&bucket), &count) &&
	       !__builtin_add_overflow(bpftrace->weight, count, &bpftrace->weight);
}

static void settle(struct bpftrace *bpftrace)
{
	struct reading *reading = bpftrace->reading;

	reading->line--;
	if (bpftrace->state == IN_HISTOGRAM)
		end_entry(bpftrace);
	else if (bpftrace->state == IN_KEYS)
		reading_reject_since(reading, bpftrace->line,
				     span_of("a map's entry without its end"));
	reading->line++;
	bpftrace->state = BETWEEN;
}

static void start_entry(struct bpftrace *bpftrace, struct span name)
{
	span_string(name, &bpftrace->map);
	bpftrace->state = IN_KEYS;
	bpftrace->line = bpftrace->reading->line;
	bpftrace->reading->in_data = true;
	bpftrace->reading->frames.count = bpftrace->keys.count = 0;
	bpftrace->stack = bpftrace->weight = 0;
}

static void read_line(struct bpftrace *bpftrace, struct span text)
{
	struct reading *reading = bpftrace->reading;
	struct printed_frame symbol;
	struct span name;
	uint64_t lost;

	if (take_map(&text, &name)) {
		settle(bpftrace);
		start_entry(bpftrace, name);
		read_keys(bpftrace, text);
	} else if (bpftrace->state == IN_KEYS && (*text.start == ',' || *text.start == ']')) {
		end_stack(bpftrace);
		read_keys(bpftrace, text);
	} else if (bpftrace->state == IN_KEYS) {
		symbol = symbol_parse(text);
		array_push(&reading->frames, symbol_frame(reading, &symbol));
		reading_too_deep(reading, reading->frames.count);
	} else if (bpftrace->state != IN_HISTOGRAM || !read_bucket(bpftrace, text)) {
		settle(bpftrace);
		/* A script may print anything. */
		if (take_prefix(&text, "Lost ") && take_number(&text, &lost))
			reading_lose(reading, lost);
		else if (!span_starts(text, "Attach") && !span_is(text, "^C"))
			reading_pass(reading);
	}
}

/* An entry whose stack is empty fits on one line, so it may not be the first that tells. */
static char *first_map_of_stacks(struct span window)
{
	struct span text, name;

	while (preview_next(&window, &text))
		if (opens_stack(text, &name))
			return xstrndup(name.start, span_length(name));
	return NULL;
}

static void read_bpftrace(struct reading *reading)
{
	char *usual = first_map_of_stacks(import_window(reading->stream));
	struct bpftrace bpftrace = { reading, .maps.usual = usual };
	struct span text;

	reading_set_unit(reading, "samples");
	while (reading_next_filled(reading, &text))
		read_line(&bpftrace, span_trim(text));
	reading->line++;
	settle(&bpftrace);
	event_choice_finish(&bpftrace.maps, reading);
	if (!usual)
		reading_remark(reading,
			       "the map has no stacks; make kstack or ustack one of its keys");
	free(usual);
	buffer_free(&bpftrace.map);
	array_free(&bpftrace.keys);
}

const struct importer bpftrace_importer = {
	.names = { "bpftrace" },
	.format = "bpftrace's maps",
	.things = "stacks",
	.others = "outside the maps that have keys",
	.recognize = recognize,
	.read = read_bpftrace,
};
