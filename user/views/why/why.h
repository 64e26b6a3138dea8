/* SPDX-License-Identifier: GPL-2.0 */
/* Where the wall time of calls went: as text, as JSON, and as a flame graph. */
#ifndef VIEWS_WHY_WHY_H
#define VIEWS_WHY_WHY_H

#include "base/output.h"
#include "views/why/breakdown.h"

void why_print_text(const struct breakdown *breakdown, struct output *output);
void why_print_json(const struct breakdown *breakdown, struct output *output);

/* Some row must have a duration. `selection` says in words what was kept. Returns 0 or -1. */
int why_draw(const struct breakdown *breakdown, const char *selection, struct output *output);

/* "waiting for a CPU". */
const char *why_state_text(enum wait_state state);

#endif
