// SPDX-License-Identifier: GPL-2.0
/* Asks the module which kernel symbol covers an address, and remembers the answers. */
#include "control/address_cache.h"

#include "base/units.h"

/* Another module may come to lie where one was. */
#define MODULE_SYMBOL_LIFE NS_PER_S
#define MAX_SYMBOLS 65536

static int take_symbol(const struct reply *reply, void *context)
{
	const char *name = reply_string(reply, KTRAIL_A_NAME);
	const char *module = reply_string(reply, KTRAIL_A_MODULE);
	uint32_t offset = reply_u32(reply, KTRAIL_A_INDEX);
	struct cached_symbol *symbol = context;
	struct buffer text = { 0 };

	if (!*name)
		return 0;
	buffer_printf(&text, "%s%s%s", module, *module ? ":" : "", name);
	if (offset)
		buffer_printf(&text, "+%#x", offset);
	symbol->text = buffer_string(&text);
	if (!*module)
		symbol->expires = 0;
	return 0;
}

void address_cache_release(struct address_cache *cache)
{
	for (size_t i = 0; i < cache->symbols.count; i++)
		free(cache->symbols.items[i].text);
	array_free(&cache->symbols);
	map_free(&cache->by_address);
}

bool address_cache_find(void *context, uint64_t address, struct buffer *text)
{
	struct address_cache *cache = context;
	uint32_t id = map_get(&cache->by_address, address);
	struct cached_symbol *symbol;

	if (!id) {
		if (cache->symbols.count == MAX_SYMBOLS)
			address_cache_release(cache);
		array_push(&cache->symbols, (struct cached_symbol){ .expires = 1 });
		id = cache->symbols.count;
		map_set(&cache->by_address, address, id);
	}
	symbol = &cache->symbols.items[id - 1];
	if (symbol->expires && symbol->expires <= monotonic_ns()) {
		struct nl_msg *request = control_request(cache->control, KTRAIL_CMD_LOCATE);

		free(symbol->text);
		*symbol = (struct cached_symbol){ .expires = monotonic_ns() + MODULE_SYMBOL_LIFE };
		request_add_u64(request, KTRAIL_A_ADDRESS, address);
		control_try(cache->control, request, take_symbol, symbol);
	}
	buffer_puts(text, symbol->text ?: "");
	return symbol->text;
}
