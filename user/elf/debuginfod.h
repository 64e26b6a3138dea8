/* SPDX-License-Identifier: GPL-2.0 */
/* Fetches debug files and sources from the servers that DEBUGINFOD_URLS names. */
#ifndef ELF_DEBUGINFOD_H
#define ELF_DEBUGINFOD_H

#include "elf/build_id.h"

bool debuginfod_wanted(void);

/*
 * The path, in libdebuginfod's cache, of that build's debug file, or of its @source if that is not
 * NULL. The caller frees it. NULL if there is none; for a debug file, a warning says why.
 */
char *debuginfod_fetch(struct build_id id, const char *source);

#endif
