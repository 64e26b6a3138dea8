// SPDX-License-Identifier: GPL-2.0
/* Finds the user who ran ktrail through sudo, and gives new files to that user. */
#include "base/sudo.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"

static bool id_from(const char *variable, uint32_t *id)
{
	const char *text = getenv(variable);
	unsigned long long value;
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	value = strtoull(text, &end, 10);
	*id = value;
	return !*end && value < UINT32_MAX;
}

bool sudo_user(uid_t *uid, gid_t *gid)
{
	return geteuid() == 0 && id_from("SUDO_UID", uid) && id_from("SUDO_GID", gid);
}

void sudo_hand_over(int fd)
{
	uid_t uid;
	gid_t gid;

	if (sudo_user(&uid, &gid) && fchown(fd, uid, gid))
		msg_warning("cannot give the new file to user %u, so it belongs to root: %m", uid);
}
