/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether output is coloured: only on a terminal that can, and never with NO_COLOR. */
#ifndef BASE_COLOR_H
#define BASE_COLOR_H

#include <stdbool.h>

#define COLOR_RESET "\033[0m"
#define COLOR_BOLD "\033[1m"
#define COLOR_DIM "\033[2m"
#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_YELLOW "\033[33m"
#define COLOR_MAGENTA "\033[35m"
#define COLOR_CYAN "\033[36m"

bool color_wanted(int fd);

#endif
