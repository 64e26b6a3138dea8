// SPDX-License-Identifier: GPL-2.0
/* Makes links from kernel functions to the upstream source on the web. */
#include "model/upstream.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"

#define SITE "https://elixir.bootlin.com/linux/"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

char *upstream_tag(const char *release)
{
	const char *end = release + strspn(release, DIGITS), *series_end;
	int candidate = 0;

	if (end == release || *end != '.' || !isdigit((unsigned char)end[1]))
		return NULL;
	series_end = end += 1 + strspn(end + 1, DIGITS);
	if (*end == '.' && isdigit((unsigned char)end[1]))
		end += 1 + strspn(end + 1, DIGITS);
	if ((*end == '-' || *end == '~') && !strncmp(end + 1, "rc", 2))
		candidate = strspn(end + 3, DIGITS);
	if (candidate)
		return xasprintf("v%.*s-rc%.*s", (int)(series_end - release), release, candidate,
				 end + 3);
	/* The first release of a series is tagged without its zero. */
	if (end - series_end == 2 && end[-1] == '0')
		end = series_end;
	return xasprintf("v%.*s", (int)(end - release), release);
}

char *upstream_name(const char *symbol)
{
	static const char *const wrappers[] = { "__x64_", "__ia32_", "__arm64_", "__do_", "__se_" };

	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		size_t length = strlen(wrappers[i]);

		if (!strncmp(symbol, wrappers[i], length) && !strncmp(symbol + length, "sys_", 4))
			symbol += length;
	}
	return xstrndup(symbol, strcspn(symbol, ".") ?: strlen(symbol));
}

void upstream_add_site(struct buffer *url, const struct run *run)
{
	const char *release = run->upstream ? run->upstream + (*run->upstream == 'v') : run->kernel;
	char *tag = upstream_tag(release ?: "");

	buffer_printf(url, SITE "%s/A/ident/", tag ?: "latest");
	free(tag);
}

char *upstream_page(const struct func *func)
{
	char *name = upstream_name(func->name);

	if (func->space == SPACE_KERNEL && *name && !name[strspn(name, NAME_CHARACTERS)] &&
	    !isdigit((unsigned char)*name) && strcmp(func->module, "bpf") &&
	    strncmp(func->module, "ktrail", strlen("ktrail")))
		return name;
	free(name);
	return NULL;
}
