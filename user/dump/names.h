/* SPDX-License-Identifier: GPL-2.0 */
/* Explains the ids in a crash dump's records, as the module would: labels, stacks and layouts. */
#ifndef DUMP_NAMES_H
#define DUMP_NAMES_H

#include "decode/id_resolver.h"
#include "dump/symbols.h"

struct dump_label {
	uint64_t name; /* as in struct dump_symbol */
	uint64_t module;
};

struct dump_names {
	struct dump *dump;
	struct dump_symbols symbols;
	ARRAY(struct dump_label)
	labels; /* by id: the module's, then those of frames that it had not named */
	struct interpreter *interpreter;
	uint64_t stacks; /* the address of those of the session that is being read */
};

void dump_names_init(struct dump_names *names, struct dump *dump);
void dump_names_release(struct dump_names *names);

/* Sets up @ids for the records of the session at that address, until the next call. */
void dump_names_serve(struct dump_names *names, uint64_t session, struct catalog *catalog,
		      struct id_resolver *ids);

#endif
