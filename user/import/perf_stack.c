// SPDX-License-Identifier: GPL-2.0
/* Turns the lines of a call graph into frames, parsing each function once. */
#include "import/perf_stack.h"

#define AFTER_ADDRESS (1 + ADDRESS_WIDTH)
#define OFFSET "+0x"

typedef unsigned char address_field __attribute__((vector_size(ADDRESS_WIDTH)));

/*
 * A note's text is a line's without its address and its offset's digits, and then a byte that says
 * whether the address is the kernel's. Its meaning is its frames, and then where the digits were.
 */
typedef uint32_t split_place;

static char kind_of(const char *address, size_t length)
{
	return length == ADDRESS_WIDTH && !memcmp(address, "ffff", 4) ? 'k' : 'u';
}

/* A tab and a padded address, as perf writes them. */
static inline bool starts_as_frame(struct span text)
{
	address_field field;
	uint64_t halves[2];

	if (span_length(text) <= AFTER_ADDRESS || *text.start != '\t' ||
	    text.start[AFTER_ADDRESS] != ' ' || text.start[ADDRESS_WIDTH] == ' ')
		return false;
	memcpy(&field, text.start + 1, sizeof(field));
	field = (address_field)((field == ' ') | (field - '0' < 10) | (field - 'a' < 6));
	memcpy(halves, &field, sizeof(halves));
	return (halves[0] & halves[1]) == UINT64_MAX;
}

static inline const char *skip_hex(const char *at, const char *end)
{
	while (at < end && is_hex(*at))
		at++;
	return at;
}

/* Leaves the blank that must follow it. */
static inline bool take_address(struct span *text, char *kind)
{
	const char *start;

	if (starts_as_frame(*text)) {
		*kind = kind_of(text->start + 1, ADDRESS_WIDTH);
		text->start += AFTER_ADDRESS;
		return true;
	}
	skip_blanks(text);
	start = text->start;
	text->start = skip_hex(start, text->end);
	*kind = kind_of(start, text->start - start);
	return text->start != start && span_starts(*text, " ");
}

/* The digits of the symbol's offset; if there are none, an empty span at the end. */
static struct span find_offset(struct span text)
{
	struct span rest = text;

	for (const char *plus; (plus = span_last(rest, '+')); rest.end = plus) {
		struct span digits = { plus, text.end }, after;

		if (!take_prefix(&digits, OFFSET))
			continue;
		digits.end = skip_hex(digits.start, text.end);
		after = (struct span){ digits.end, text.end };
		if (!span_empty(digits) &&
		    (span_starts(after, " (") || span_empty(span_trim(after))))
			return digits;
	}
	return (struct span){ text.end, text.end };
}

/* `text` is what follows the address. */
static struct span make_key(struct perf_stack *stack, struct span text, char kind,
			    split_place *split)
{
	struct span digits = find_offset(text);
	struct buffer *key = &stack->key;

	*split = digits.start - text.start;
	key->length = 0;
	buffer_add(key, text.start, *split);
	buffer_add(key, digits.end, text.end - digits.end);
	buffer_putc(key, kind);
	return (struct span){ key->data, key->data + key->length };
}

static inline void take_note(struct perf_stack *stack, struct note *note)
{
	struct reading *reading = stack->reading;

	for (size_t at = 0; at + sizeof(split_place) < note->size; at += sizeof(struct frame)) {
		array_reserve(&reading->frames, reading->frames.count + 1);
		memcpy(&reading->frames.items[reading->frames.count++], note->data + at,
		       sizeof(struct frame));
	}
	if (stack->latest)
		stack->latest->next = note;
	stack->latest = note;
}

static struct note *parse(struct perf_stack *stack, struct span line, struct span key,
			  split_place split)
{
	struct reading *reading = stack->reading;
	struct buffer *meaning = &reading->text;
	size_t before = reading->frames.count;

	if (!perf_add_frames(reading, line))
		return NULL;
	meaning->length = 0;
	buffer_add(meaning, reading->frames.items + before,
		   (reading->frames.count - before) * sizeof(struct frame));
	buffer_add(meaning, &split, sizeof(split));
	memo_tidy(&stack->memo);
	return memo_add(&stack->memo, key, meaning->data, meaning->length);
}

void perf_stack_add(struct perf_stack *stack, struct span line)
{
	struct span text = line, address, key;
	split_place split;
	struct note *note;

	skip_blanks(&text);
	take_prefix(&text, "0x");
	address = (struct span){ text.start, skip_hex(text.start, text.end) };
	text.start = address.end;
	key = make_key(stack, text, kind_of(address.start, span_length(address)), &split);
	note = memo_find(&stack->memo, key);
	if (note)
		take_note(stack, note);
	else
		stack->latest = parse(stack, line, key, split);
	reading_too_deep(stack->reading, stack->reading->frames.count);
}

/* Where the line ends if it is the note's, or NULL. */
static inline const char *match(const struct note *note, struct span text, char kind)
{
	const char *key = note->data + note->size, *at;
	size_t length = note->length - 1;
	split_place split;

	memcpy(&split, key - sizeof(split), sizeof(split));
	if (span_length(text) <= length || key[length] != kind || memcmp(key, text.start, split))
		return NULL;
	at = text.start + split;
	if (split >= strlen(OFFSET) && !memcmp(at - strlen(OFFSET), OFFSET, strlen(OFFSET)))
		at = skip_hex(at, text.end);
	length -= split;
	if ((size_t)(text.end - at) <= length || at[length] != '\n' ||
	    memcmp(key + split, at, length))
		return NULL;
	return at + length;
}

bool perf_stack_follow(struct perf_stack *stack)
{
	struct reading *reading = stack->reading;
	struct span ahead = reading_ahead(reading);
	const char *start = ahead.start;

	while (reading->frames.count <= IMPORT_DEPTH_LIMIT) {
		struct note *note = stack->latest ? stack->latest->next : NULL;
		struct span text = ahead;
		const char *end;
		char kind;

		if (!take_address(&text, &kind))
			break;
		end = note ? match(note, text, kind) : NULL;
		if (!end) {
			text.end = end = span_first(text, '\n');
			note = end ? memo_find(&stack->memo,
					       make_key(stack, text, kind, &(split_place){ 0 })) :
				     NULL;
			if (!note)
				break;
		}
		take_note(stack, note);
		ahead.start = end + 1;
		reading->line++;
	}
	stream_skip(reading->stream, ahead.start - start);
	reading_too_deep(reading, reading->frames.count);
	return ahead.start != start;
}

void perf_stack_free(struct perf_stack *stack)
{
	memo_free(&stack->memo);
	buffer_free(&stack->key);
}
