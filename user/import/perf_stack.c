// SPDX-License-Identifier: GPL-2.0
/* Turns the call graph lines of `perf script` into frames, parsing each function once. */
#include "import/perf_stack.h"

#define AFTER_ADDRESS (1 + ADDRESS_WIDTH)
#define OFFSET "+0x"

typedef unsigned char address_field __attribute__((vector_size(ADDRESS_WIDTH)));

/*
 * An entry's text is a line's without its address and its offset's digits, and then a byte that says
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

static inline void take_note(struct perf_stack *stack, struct cache_entry *entry)
{
	struct reading *reading = stack->reading;

	for (size_t at = 0; at + sizeof(split_place) < entry->size; at += sizeof(struct frame)) {
		array_reserve(&reading->frames, reading->frames.count + 1);
		memcpy(&reading->frames.items[reading->frames.count++], entry->data + at,
		       sizeof(struct frame));
	}
	if (stack->latest)
		stack->latest->next = entry;
	stack->latest = entry;
}

static struct cache_entry *parse(struct perf_stack *stack, struct span line, struct span key,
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
	parse_cache_tidy(&stack->cache);
	return parse_cache_add(&stack->cache, key, meaning->data, meaning->length);
}

void perf_stack_add(struct perf_stack *stack, struct span line)
{
	struct span text = line, address, key;
	split_place split;
	struct cache_entry *entry;

	skip_blanks(&text);
	take_prefix(&text, "0x");
	address = (struct span){ text.start, skip_hex(text.start, text.end) };
	text.start = address.end;
	key = make_key(stack, text, kind_of(address.start, span_length(address)), &split);
	entry = parse_cache_find(&stack->cache, key);
	if (entry)
		take_note(stack, entry);
	else
		stack->latest = parse(stack, line, key, split);
	reading_too_deep(stack->reading, stack->reading->frames.count);
}

/* Where the line ends if it is the entry's, or NULL. */
static inline const char *match(const struct cache_entry *entry, struct span text, char kind)
{
	const char *key = entry->data + entry->size, *at;
	size_t length = entry->length - 1;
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
		struct cache_entry *entry = stack->latest ? stack->latest->next : NULL;
		struct span text = ahead;
		const char *end;
		char kind;

		if (!take_address(&text, &kind))
			break;
		end = entry ? match(entry, text, kind) : NULL;
		if (!end) {
			text.end = end = span_first(text, '\n');
			entry = end ? parse_cache_find(&stack->cache,
						       make_key(stack, text, kind,
								&(split_place){ 0 })) :
				      NULL;
			if (!entry)
				break;
		}
		take_note(stack, entry);
		ahead.start = end + 1;
		reading->line++;
	}
	stream_skip(reading->stream, ahead.start - start);
	reading_too_deep(reading, reading->frames.count);
	return ahead.start != start;
}

void perf_stack_free(struct perf_stack *stack)
{
	parse_cache_free(&stack->cache);
	buffer_free(&stack->key);
}
