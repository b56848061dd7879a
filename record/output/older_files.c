#include "record/output/older_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file_lock.h"
#include "record/output/contents.h"

static char *with_suffix(const char *path, const char *suffix)
{
	char *name;
	return asprintf(&name, "%s%s", path, suffix) < 0 ? NULL : name;
}

static int lock_name(const char *path, int *lock)
{
	return file_lock_name(AT_FDCWD, path, FILE_LOCK_EXCLUSIVE, lock);
}

static int refuse_busy(const char *path, struct error *error)
{
	return error_set(error, EBUSY, "%s is still being written by another recorder", path);
}

static int move_old_to_spare(struct older_files *older, struct error *error)
{
	AUTO_CLOSE int old_lock = -1, spare_lock = -1;
	int result = lock_name(older->old, &old_lock);
	if (result == -ENOENT)
		return 0;
	if (result || lock_name(older->spare, &spare_lock) == -EBUSY)
		return refuse_busy(result ? older->old : older->spare, error);
	if (rename(older->old, older->spare))
		return error_from_errno(error, "cannot keep %s as %s", older->old, older->spare);
	older->moved_old = true;
	return 0;
}

static void move_spare_to_old(struct older_files *older)
{
	AUTO_CLOSE int lock = -1;
	if (older->moved_old && !lock_name(older->spare, &lock))
		older->moved_old = file_rename_if_free(AT_FDCWD, older->spare, older->old) != 0;
}

/* The caller has locked the file. */
static int move_file_to_old(struct older_files *older, struct error *error)
{
	struct stat status;
	bool has_old = lstat(older->old, &status) == 0;
	if (has_old && S_ISDIR(status.st_mode))
		return error_set(error, EISDIR, "cannot keep %s as %s, which is a directory",
				 older->path, older->old);
	if (has_old && !contents_worth_keeping(older->path))
		return unlink(older->path)
			       ? error_from_errno(error, "cannot replace %s", older->path)
			       : 0;
	TRY(move_old_to_spare(older, error));
	int result = file_rename_if_free(AT_FDCWD, older->path, older->old);
	older->moved_file = !result;
	if (!result)
		return 0;
	move_spare_to_old(older);
	return error_set(error, -result, "cannot keep %s as %s: %s", older->path, older->old,
			 strerror(-result));
}

int older_files_make_room(struct older_files *older, const char *path, struct error *error)
{
	*older = (struct older_files){
		.path = path,
		.old = with_suffix(path, ".old"),
		.spare = with_suffix(path, ".old.spare"),
	};
	if (!older->old || !older->spare)
		return error_no_memory(error);
	AUTO_CLOSE int lock = -1;
	int result = lock_name(path, &lock);
	if (result == -EBUSY)
		return refuse_busy(path, error);
	return result == -ENOENT ? 0 : move_file_to_old(older, error);
}

void older_files_remove_spare(struct older_files *older)
{
	AUTO_CLOSE int lock = -1;
	if (older->spare && !lock_name(older->spare, &lock))
		(void)unlink(older->spare);
	older_files_deinit(older);
}

bool older_files_put_back(struct older_files *older)
{
	AUTO_CLOSE int lock = -1;
	if (!older->moved_file || lock_name(older->old, &lock) || rename(older->old, older->path))
		return false;
	older->moved_file = false;
	move_spare_to_old(older);
	return true;
}

void older_files_deinit(struct older_files *older)
{
	free(older->old);
	free(older->spare);
	*older = (struct older_files){0};
}
