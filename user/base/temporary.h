/* SPDX-License-Identifier: GPL-2.0 */
/* Makes temporary files that have no name. */
#ifndef BASE_TEMPORARY_H
#define BASE_TEMPORARY_H

/* Returns a descriptor, or -1 with errno set. It allocates nothing, and so takes no lock. */
int temporary_open(const char *folder);

/* Where large ones go: $TMPDIR, or else /var/tmp, which is seldom in memory. */
const char *temporary_large_folder(void);

#endif
