/* SPDX-License-Identifier: GPL-2.0 */
/* A sink in front of a view that refuses mixed units and clears the progress line. */
#ifndef COMMANDS_INPUT_WATCH_H
#define COMMANDS_INPUT_WATCH_H

#include "commands/input.h"

/*
 * A sink that passes all on to `view`, which it owns. It refuses a second unit,
 * and keeps the progress line out of the view's way.
 */
struct sink *input_watch(struct input_set *input_set, struct sink *view);

#endif
