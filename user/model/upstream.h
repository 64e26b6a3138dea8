/* SPDX-License-Identifier: GPL-2.0 */
/* Makes links from kernel functions to the upstream source on the web. */
#ifndef MODEL_UPSTREAM_H
#define MODEL_UPSTREAM_H

#include "base/buffer.h"
#include "model/event.h"

/* The tag that a text such as "6.12.5+deb12-amd64" starts with: "v6.12.5". NULL if none. Free it. */
char *upstream_tag(const char *release);

/* The name in the source: "f" for f.isra.0, "sys_read" for __x64_sys_read. The caller frees it. */
char *upstream_name(const char *symbol);

/* Appends the address to which such a name can be added. Its characters need no escaping. */
void upstream_add_site(struct buffer *url, const struct run *run);

/* What to add for a function, or NULL if it is not the kernel's. The caller frees it. */
char *upstream_page(const struct func *func);

#endif
