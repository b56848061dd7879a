#include "record/target/account.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/units.h"

static bool parse_id(const char *text, uint32_t *id)
{
	struct error ignored;
	uint64_t number;
	if (units_parse_number(text, 0, UINT32_MAX - 1, &number, &ignored))
		return false;
	*id = (uint32_t)number;
	return true;
}

/* Looks in `file`, which has the form of /etc/passwd. Gives 0, -ENOENT or -ENOMEM. */
static int read_user(struct account *account, FILE *file, const char *user)
{
	uint32_t uid = 0;
	bool numeric = parse_id(user, &uid);
	for (struct passwd *entry; file && (entry = fgetpwent(file));) {
		if (numeric ? entry->pw_uid != uid : strcmp(entry->pw_name, user) != 0)
			continue;
		account->uid = entry->pw_uid;
		account->gid = entry->pw_gid;
		account->name = strdup(entry->pw_name);
		account->home = strdup(entry->pw_dir ? entry->pw_dir : "/");
		return account->name && account->home ? 0 : -ENOMEM;
	}
	return -ENOENT;
}

static int read_local_groups(struct account *account)
{
	AUTO_FCLOSE FILE *file = fopen("/etc/group", "re");
	for (struct group *entry; file && (entry = fgetgrent(file));)
		for (char **member = entry->gr_mem; *member; member++)
			if (strcmp(*member, account->name) == 0)
				TRY(vector_append(&account->groups, entry->gr_gid));
	return 0;
}

/* `file` has getent's "NAME GID GID...". */
static int read_listed_groups(struct account *account, FILE *file)
{
	char word[256];
	uint32_t gid;
	for (bool first = true; file && fscanf(file, "%255s", word) == 1; first = false)
		if (!first && parse_id(word, &gid))
			TRY(vector_append(&account->groups, gid));
	return 0;
}

/* getent's answer, which is short enough to wait in a pipe, or NULL. */
static FILE *ask_getent(const char *database, const char *key)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return NULL;
	AUTO_CLOSE int answer = ends[0];
	char *words[] = {"getent", "--", (char *)database, (char *)key, NULL};
	posix_spawn_file_actions_t actions;
	pid_t pid;
	if (posix_spawn_file_actions_init(&actions) == 0) {
		if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0 &&
		    posix_spawn(&pid, "/usr/bin/getent", &actions, NULL, words, environ) == 0)
			waitpid(pid, NULL, 0);
		posix_spawn_file_actions_destroy(&actions);
	}
	close(ends[1]);
	FILE *file = fdopen(answer, "r");
	if (file)
		take_fd(&answer);
	return file;
}

static int look_up(struct account *account, const char *user)
{
	AUTO_FCLOSE FILE *local = fopen("/etc/passwd", "re");
	int result = read_user(account, local, user);
	if (result != -ENOENT)
		return result ? result : read_local_groups(account);

	AUTO_FCLOSE FILE *remote = ask_getent("passwd", user);
	result = read_user(account, remote, user);
	if (result != -ENOENT) {
		TRY(result);
		AUTO_FCLOSE FILE *groups = ask_getent("initgroups", account->name);
		return read_listed_groups(account, groups);
	}

	/* Containers often run as a number that has no entry. */
	if (!parse_id(user, &account->uid))
		return -ENOENT;
	account->gid = account->uid;
	account->name = strdup(user);
	account->home = strdup("/");
	return account->name && account->home ? 0 : -ENOMEM;
}

int account_find(struct account *account, const char *user, struct error *error)
{
	int result = look_up(account, user);
	if (result == -ENOENT)
		return error_set(error, ENOENT, "--user: there is no user '%s'", user);
	if (result || vector_append(&account->groups, account->gid))
		return error_no_memory(error);
	return 0;
}

void account_deinit(struct account *account)
{
	free(account->name);
	free(account->home);
	vector_deinit(&account->groups);
}

char *account_own_name(void)
{
	char number[16];
	(void)snprintf(number, sizeof(number), "%u", (unsigned)getuid());
	CLEANUP(account_deinit) struct account account = {0};
	AUTO_FCLOSE FILE *local = fopen("/etc/passwd", "re");
	return strdup(read_user(&account, local, number) == 0 ? account.name : number);
}
