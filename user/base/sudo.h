/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the user who ran ktrail through sudo, and gives new files to that user. */
#ifndef BASE_SUDO_H
#define BASE_SUDO_H

#include <stdbool.h>
#include <sys/types.h>

/* False unless ktrail is root and sudo says on whose behalf. */
bool sudo_user(uid_t *uid, gid_t *gid);

/* Gives a file that ktrail has just created to that user, if there is one. */
void sudo_hand_over(int fd);

#endif
