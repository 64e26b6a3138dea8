// SPDX-License-Identifier: GPL-2.0
/* Imports folded stacks: "outer;inner COUNT", or "outer;inner BEFORE AFTER" in a differential. */
#include "base/message.h"
#include "import/importer.h"
#include "import/text/parse_cache.h"
#include "model/merged_tree.h"

#define LARGEST_EXPONENT 400
#define LONG_STEP 128
#define SHORT_STEP 8

struct count {
	uint64_t digits;
	unsigned int decimals;
};

/* A frame of the latest stack. */
struct step {
	struct frame frame;
	size_t end; /* in its text */
};

struct folded {
	struct reading *reading;
	struct parse_cache cache;
	struct buffer latest;
	ARRAY(struct step) steps; /* outermost first */
	bool differential;
	size_t titles; /* lines to come that end in a number, and yet are no stacks */
};

static bool take_exponent(struct span *word, int64_t *exponent)
{
	uint64_t size;
	bool negative;

	if (!take_prefix(word, "e") && !take_prefix(word, "E"))
		return true;
	negative = !take_prefix(word, "+") && take_prefix(word, "-");
	if (!take_number(word, &size) || size > LARGEST_EXPONENT)
		return false;
	*exponent += negative ? -(int64_t)size : (int64_t)size;
	return true;
}

/* Exact, but for digits beyond MOST_DECIMALS, which are rounded. awk may print "1.5e+06". */
static bool parse_count(struct span word, struct count *count)
{
	const char *start = word.start;
	int64_t exponent = 0;
	uint64_t digits = 0;

	take_number(&word, &digits);
	if (take_prefix(&word, ".")) {
		for (; !span_empty(word) && is_digit(*word.start); word.start++) {
			if (digits < UINT64_MAX / 10) {
				digits = digits * 10 + (*word.start - '0');
				exponent--;
			}
		}
	}
	if (word.start == start || (word.start == start + 1 && *start == '.') ||
	    !take_exponent(&word, &exponent) || !span_empty(word))
		return false;
	for (; exponent < -MOST_DECIMALS; exponent++)
		digits = digits / 10 + (exponent == -MOST_DECIMALS - 1 && digits % 10 >= 5);
	for (; exponent < 0 && digits % 10 == 0; exponent++)
		digits /= 10;
	for (; exponent > 0; exponent--)
		if (__builtin_mul_overflow(digits, 10, &digits))
			return false;
	*count = (struct count){ digits, -exponent };
	return true;
}

static bool take_count(struct span *line, struct count *count)
{
	struct span rest = *line;

	if (!parse_count(take_last_word(&rest), count) || span_empty(rest))
		return false;
	*line = rest;
	return true;
}

static bool has_frames(struct span line)
{
	return span_first(line, ';') && !span_find(line, "; ");
}

static enum likeness recognize(struct span line)
{
	if (!take_count(&line, &(struct count){ 0 }))
		return UNLIKE;
	return has_frames(line) ? LIKELY : POSSIBLE;
}

/* A task's name may begin with '#'. */
static bool is_comment(struct span line)
{
	return take_prefix(&line, "#") &&
	       (span_starts(line, " ") || span_starts(line, "#") || recognize(line) != LIKELY);
}

static bool is_root(struct span preview, struct span name)
{
	struct span line;

	while (preview_next(&preview, &line))
		if (span_first(line, ';') && span_equal(span_trim(take_until(&line, ';')), name))
			return true;
	return false;
}

/* "Profile of run 3" reads as a stack of one frame, but so does "Web Content 3". */
static bool is_title(struct span preview, struct span name)
{
	return span_first(name, ' ') && !span_first(name, ';') && !span_find(name, "::") &&
	       span_first(preview, ';') && !is_root(preview, name);
}

static void choose_columns(struct folded *folded, size_t stacks, size_t pairs)
{
	const char *format = folded->reading->import->options.format;
	const char *name = folded->reading->stream->name;

	folded->differential = format ? !strcmp(format, "differential") :
					pairs && pairs >= stacks - stacks / 100;
	if (format || pairs <= stacks / 2)
		return;
	if (folded->differential) {
		msg_status("%s: read as a differential, since its lines end in two numbers", name);
		msg_hint("if the first is part of a name, give --input-format folded");
	} else {
		msg_status("%s: read with one count a line, though most lines end in two numbers",
			   name);
		msg_hint("if they are before and after, give --input-format differential");
	}
}

/* A frame may end in a number, so a file has two columns only if every line seems to. */
static void survey(struct folded *folded)
{
	struct span preview = import_preview(folded->reading->stream), line, name;
	size_t stacks = 0, pairs = 0;
	struct count count;

	while (preview_next(&preview, &line)) {
		bool pair;

		if (!take_count(&line, &count))
			continue;
		name = line;
		pair = take_count(&name, &count);
		if (!stacks && is_title(preview, name) && is_title(preview, line)) {
			folded->titles++;
		} else {
			stacks++;
			pairs += pair;
		}
	}
	choose_columns(folded, stacks, pairs);
}

static struct frame parse_frame(struct reading *reading, struct span name)
{
	struct func func = { .module = "", .space = SPACE_USER };
	struct frame frame = { 0 };

	for (name = span_trim(name);;) {
		if (take_suffix(&name, "_[k]"))
			func.space = SPACE_KERNEL;
		else if (take_suffix(&name, "_[j]"))
			func.space = SPACE_JIT;
		else if (take_suffix(&name, "_[i]"))
			frame.inlined = true;
		else if (take_suffix(&name, "_[w]"))
			func.module = WAKER_MODULE;
		else
			break;
	}
	if (func.space != SPACE_USER) {
		reading->import->annotated |= 1U << func.space;
		func.module = "";
	}
	if (span_is(name, "-") || span_is(name, "--"))
		func.space = SPACE_MARK;
	func.name = span_empty(name) ? "[unknown]" : span_string(name, &reading->text);
	frame.func = catalog_add_func(reading->recording->catalog, &func);
	return frame;
}

/* `previous` is the entry of the caller, and becomes this frame's. */
static struct frame take_frame(struct folded *folded, struct span *stack,
			       struct cache_entry **previous)
{
	struct cache_entry *entry = *previous ? (*previous)->next : NULL;
	struct frame frame;
	struct span name;

	if (cache_entry_leads(entry, *stack, ';')) {
		stack->start += entry->length + 1;
	} else {
		name = take_until(stack, ';');
		entry = parse_cache_find(&folded->cache, name);
		if (!entry) {
			frame = parse_frame(folded->reading, name);
			entry = parse_cache_add(&folded->cache, name, &frame, sizeof(frame));
		}
		if (*previous)
			(*previous)->next = entry;
	}
	*previous = entry;
	if (entry)
		memcpy(&frame, entry->data, sizeof(frame));
	return frame;
}

static size_t common_length(struct span text, const struct buffer *other)
{
	size_t most = MIN(span_length(text), other->length), length = 0;

	while (most - length >= LONG_STEP &&
	       !memcmp(text.start + length, other->data + length, LONG_STEP))
		length += LONG_STEP;
	while (most - length >= SHORT_STEP &&
	       !memcmp(text.start + length, other->data + length, SHORT_STEP))
		length += SHORT_STEP;
	while (length < most && text.start[length] == other->data[length])
		length++;
	return length;
}

/* Lines are mostly sorted, so most of one repeats the one before. */
static uint32_t read_stack(struct folded *folded, struct span stack)
{
	struct reading *reading = folded->reading;
	size_t common = common_length(stack, &folded->latest), count;
	struct cache_entry *previous = NULL;
	struct span rest = stack;

	/* The last step has no semicolon to show that its name ends here too. */
	folded->steps.count -= !!folded->steps.count;
	while (folded->steps.count && array_last(&folded->steps)->end > common)
		folded->steps.count--;
	rest.start += folded->steps.count ? array_last(&folded->steps)->end : 0;
	folded->latest.length = common;
	buffer_add(&folded->latest, stack.start + common, span_length(stack) - common);
	parse_cache_tidy(&folded->cache);
	while (!span_empty(rest) && folded->steps.count <= IMPORT_DEPTH_LIMIT) {
		struct frame frame = take_frame(folded, &rest, &previous);

		array_push(&folded->steps, (struct step){ frame, rest.start - stack.start });
	}
	count = reading->frames.count = folded->steps.count;
	array_reserve(&reading->frames, count);
	for (size_t i = 0; i < count; i++)
		reading->frames.items[count - 1 - i] = folded->steps.items[i].frame;
	reading->import->loan = (struct stack){ reading->frames.items, count };
	return reading_too_deep(reading, count) || reading->import->lending ?
		       0 :
		       reading_stack(reading);
}

static void push(struct reading *reading, uint32_t stack, struct count count, bool baseline)
{
	reading_push(reading, &(struct event){ .kind = EVENT_SAMPLE,
					       .stack = stack,
					       .weight = count.digits,
					       .decimals = count.decimals,
					       .baseline = baseline });
}

static bool read_line(struct folded *folded, struct span line)
{
	struct count count, before = { 0 };
	uint32_t stack;

	if (!take_count(&line, &count))
		return false;
	if (folded->titles) {
		folded->titles--;
		return false;
	}
	if (folded->differential && !take_count(&line, &before))
		return false;
	reading_accept(folded->reading);
	stack = read_stack(folded, line);
	if (folded->differential)
		push(folded->reading, stack, before, true);
	push(folded->reading, stack, count, false);
	if (folded->reading->import->lending)
		reading_flush(folded->reading);
	return true;
}

static void read_folded(struct reading *reading)
{
	struct folded folded = { reading };
	struct span line;

	reading_set_unit(reading, "samples");
	survey(&folded);
	while (reading_next(reading, &line)) {
		line = span_trim(line);
		if (span_empty(line) || is_comment(line) || read_line(&folded, line))
			continue;
		/* A stack without its count is no title. */
		reading->in_data |= has_frames(line);
		reading_reject(reading, line);
	}
	parse_cache_free(&folded.cache);
	buffer_free(&folded.latest);
	array_free(&folded.steps);
}

const struct importer folded_importer = {
	.names = { "folded", "differential" },
	.format = "folded stacks",
	.things = "stacks",
	.recognize = recognize,
	.read = read_folded,
};
