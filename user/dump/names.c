// SPDX-License-Identifier: GPL-2.0
/* Explains the ids in a crash dump's records, as the module would: labels, stacks and layouts. */
#include "dump/names.h"

#include <inttypes.h>

#include "decode/interpreter.h"

#define MOST_LAYOUTS (1U << 21)
#define MOST_CHUNK_BITS 24

/* Labels share their slabs with any driver that has run wild, so one that is damaged only loses its name. */
static void read_bucket(struct dump_names *names, uint64_t label, uint32_t *left)
{
	struct dump *dump = names->dump;
	const typeof(dump->described.label) *is = &dump->described.label;

	for (; label; label = dump_get(dump, label, is->next)) {
		const uint64_t id = dump_has(dump, label) ? dump_get(dump, label, is->id) : 0;
		const uint64_t module = id ? dump_get(dump, label, is->module) : 0;

		if (!id || id >= KTRAIL_MAX_LABELS || !dump_has(dump, module) || !*left) {
			dump->incomplete = true;
			return;
		}
		--*left;
		*array_slot(&names->labels, id) =
			(struct dump_label){ label + is->name.offset, module };
	}
}

static void read_labels(struct dump_names *names)
{
	struct dump *dump = names->dump;
	const typeof(dump->described.label) *is = &dump->described.label;
	uint32_t left = KTRAIL_MAX_LABELS;

	dump_check(dump, is->bucket_count <= KTRAIL_MAX_LABELS, "the table of names");
	for (uint64_t bucket = 0; bucket < is->bucket_count && !dump->failed; bucket++)
		read_bucket(names, dump_pointer(dump, is->buckets, bucket), &left);
	/* The highest ids may be among the lost, and must not be given to other functions. */
	array_push(&names->labels, (struct dump_label){ 0 });
	if (dump->incomplete)
		(void)array_slot(&names->labels, KTRAIL_MAX_LABELS / 2);
}

static int fetch_label(struct dump_names *names, struct id_resolver *ids, uint32_t id,
		       struct buffer *text)
{
	const struct dump_label *label = &names->labels.items[id];
	size_t module;

	text->length = 0;
	if (label->name)
		dump_add_text(names->dump, label->name, text);
	else if (names->dump->incomplete)
		buffer_printf(text, "[function %u]%c", id, '\0');
	else
		return 0;
	module = text->length;
	if (label->module)
		dump_add_text(names->dump, label->module, text);
	buffer_putc(text, '\0');
	return id_resolver_add_label(ids, id, text->data, text->data + module);
}

static int fetch_labels(struct id_resolver *ids, uint32_t first)
{
	struct dump_names *names = ids->source;
	const size_t end = MIN(first + RESOLVER_WINDOW, names->labels.count);
	struct buffer text = { 0 };
	int status = 0;

	for (size_t id = first; id < end && !status; id++)
		status = fetch_label(names, ids, id, &text);
	buffer_free(&text);
	return names->dump->failed ? -1 : status;
}

/* After a call that never returns, the return address is already the next function's. */
static void name_node(struct dump_names *names, uint64_t ip, bool exact,
		      struct ktrail_stack_node *node)
{
	struct dump_symbol *symbol = dump_symbols_find(&names->symbols, names->dump, ip - !exact);

	if (!symbol || (!symbol->label && names->labels.count >= KTRAIL_MAX_LABELS))
		return;
	if (!symbol->label) {
		symbol->label = names->labels.count;
		array_push(&names->labels, (struct dump_label){ symbol->name, symbol->module });
	}
	node->label = symbol->label;
	node->offset = ip - symbol->start;
}

/* The address of a node, or 0. */
static uint64_t find_node(struct dump_names *names, uint32_t id)
{
	struct dump *dump = names->dump;
	const typeof(dump->described.stack) *is = &dump->described.stack;
	const uint64_t bits = dump_get(dump, names->stacks, is->chunk_bits);
	uint64_t chunk, node;

	if (!dump_check(dump, bits <= MOST_CHUNK_BITS, "the table of stacks") ||
	    id >> bits >= dump_get(dump, names->stacks, is->chunk_count))
		return 0;
	chunk = dump_get_element(dump, names->stacks, is->chunks, id >> bits);
	node = dump_element(chunk, is->nodes, id % (1U << bits));
	return chunk && dump_get(dump, node, is->id) == id ? node : 0;
}

static int fetch_nodes(struct id_resolver *ids, uint32_t first)
{
	struct dump_names *names = ids->source;
	struct dump *dump = names->dump;
	const typeof(dump->described.stack) *is = &dump->described.stack;

	for (uint32_t id = first; id < first + RESOLVER_NODE_WINDOW; id++) {
		const uint64_t at = find_node(names, id);
		struct ktrail_stack_node node;

		if (!at)
			continue;
		node = (struct ktrail_stack_node){ id, dump_get(dump, at, is->callee),
						   dump_get(dump, at, is->label),
						   dump_get(dump, at, is->offset) };
		if (!node.label)
			name_node(names, dump_get(dump, at, is->ip), dump_get(dump, at, is->exact),
				  &node);
		if (id_resolver_add_node(ids, &node))
			return -1;
	}
	return dump->failed ? -1 : 0;
}

static bool find_symbol(void *context, uint64_t address, struct buffer *text)
{
	struct dump_names *names = context;
	const struct dump_symbol *symbol = dump_symbols_find(&names->symbols, names->dump, address);

	if (!symbol)
		return false;
	if (symbol->module) {
		dump_add_text(names->dump, symbol->module, text);
		text->data[text->length - 1] = ':';
	}
	dump_add_text(names->dump, symbol->name, text);
	text->length--;
	if (address != symbol->start)
		buffer_printf(text, "+%#" PRIx64, address - symbol->start);
	return true;
}

static void find_layout(void *context, const struct raw_values *raw, struct buffer *bytes)
{
	struct dump *dump = ((struct dump_names *)context)->dump;
	const typeof(dump->described.layout) *is = &dump->described.layout;
	uint32_t left = MOST_LAYOUTS;
	uint64_t layout = 0, size;

	do {
		if (!dump_next(dump, is->all, &layout, &left))
			return;
	} while (dump_get(dump, layout, is->tag) != raw->tag);
	size = dump_get(dump, layout, is->size);
	if (!dump_check(dump, size <= KTRAIL_MAX_LAYOUT, "the size of a layout of values"))
		return;
	dump_read(dump, layout + is->bytes.offset, buffer_room(bytes, size), size);
	bytes->length += size;
}

void dump_names_init(struct dump_names *names, struct dump *dump)
{
	*names = (struct dump_names){ dump };
	names->interpreter =
		interpreter_new(&(struct interpreter_source){ find_symbol, find_layout, names });
	read_labels(names);
}

void dump_names_release(struct dump_names *names)
{
	interpreter_free(names->interpreter);
	array_free(&names->symbols.all);
	array_free(&names->labels);
}

void dump_names_serve(struct dump_names *names, uint64_t session, struct catalog *catalog,
		      struct id_resolver *ids)
{
	names->stacks = dump_get(names->dump, session, names->dump->described.session.stacks);
	*ids = (struct id_resolver){
		.catalog = catalog,
		.fetch_labels = fetch_labels,
		.fetch_nodes = fetch_nodes,
		.source = names,
		.interpreter = names->interpreter,
		/* The debug data at hand is that of the running kernel. */
		.sources.options.no_inline = true,
		.user.catalog = catalog,
	};
}
