// SPDX-License-Identifier: GPL-2.0
/* /tmp/perf-PID.map, read as it grows. An entry that is found must cover the address. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "symbols/jit.h"

static void look_up(struct jit_map *map, uint64_t address)
{
	struct jit_entry entry;

	if (jit_find(map, address, &entry) &&
	    (address < entry.range.start || address >= entry.range.end || !*entry.name))
		abort();
}

static void read_and_look(struct jit_map *map, const uint8_t *data, size_t size)
{
	jit_read(map, fuzz_file(data, size), false);
	look_up(map, 0);
	look_up(map, UINT64_MAX);
	for (size_t i = 0; i < map->recent.count; i++) {
		look_up(map, map->recent.items[i].range.start);
		look_up(map, map->recent.items[i].range.end);
	}
	for (size_t i = 0; i < map->sorted.count; i++) {
		look_up(map, map->sorted.items[i].range.end - 1);
		if (i && map->sorted.items[i - 1].range.end > map->sorted.items[i].range.start)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map map = { 0 };

	read_and_look(&map, data, size / 2);
	read_and_look(&map, data, size);
	read_and_look(&map, data + size / 4, size - size / 4);
	jit_release(&map);
	return 0;
}
