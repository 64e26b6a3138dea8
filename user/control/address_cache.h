/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the module which kernel symbol covers an address, and remembers the answers. */
#ifndef CONTROL_ADDRESS_CACHE_H
#define CONTROL_ADDRESS_CACHE_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/map.h"
#include "control/control.h"

struct cached_symbol {
	char *text; /* NULL if none covers the address */
	uint64_t expires; /* or 0 */
};

/* Start with the control. */
struct address_cache {
	struct control *control;
	ARRAY(struct cached_symbol) symbols;
	struct map by_address;
};

/* A symbol_finder, whose context is a struct address_cache. */
bool address_cache_find(void *context, uint64_t address, struct buffer *text);
void address_cache_release(struct address_cache *cache);

#endif
