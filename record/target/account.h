/*
 * Users and their groups. A static program cannot call getpwnam safely, since that loads the host's
 * own name service modules: so this reads /etc/passwd and /etc/group, and asks getent for the rest.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

struct account {
	char *name;
	char *home;
	uid_t uid;
	gid_t gid;
	VECTOR(gid_t) groups;
};

/* `user` is a name or a number. Call account_deinit whether or not it succeeds. */
int account_find(struct account *account, const char *user, struct error *error);
void account_deinit(struct account *account);

/* Our own name if /etc/passwd has it, or else our number; NULL when memory runs out. Free it. */
char *account_own_name(void);
