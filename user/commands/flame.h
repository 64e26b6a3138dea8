/* SPDX-License-Identifier: GPL-2.0 */
/* Lets other commands draw what they have recorded. */
#ifndef COMMANDS_FLAME_H
#define COMMANDS_FLAME_H

#include <stdbool.h>

/* Whether the name ends in .svg or .html. */
bool flame_is_picture(const char *path);

/* As `ktrail flame INPUT -o PICTURE`. Returns 0, or -1 after reporting the error. */
int flame_draw_file(const char *input, const char *picture);

#endif
