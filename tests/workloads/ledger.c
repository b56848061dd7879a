/*
 * The lock bottleneck of docs/waiting.md. Tellers update an account under a lock, and an auditor
 * saves the balance. It holds that lock while it waits for the disk, unless it is run with --fixed.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static

enum {
	TELLERS = 3,
	PAYMENTS = 2000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t balance;
static atomic_int tellers_left = TELLERS;
static atomic_int saves;
static int journal;
static int fixed;

STEP uint64_t receive_payment(uint64_t number)
{
	nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
	for (int i = 0; i < 20000; i++)
		number = number * 6364136223846793005ULL + (number >> 33);
	return number % 100;
}

STEP uint64_t post_payment(uint64_t amount)
{
	pthread_mutex_lock(&lock);
	uint64_t now = balance += amount;
	pthread_mutex_unlock(&lock);
	return now;
}

STEP void write_journal(uint64_t amount)
{
	static uint64_t record[1 << 17];
	record[0] = amount;
	if (pwrite(journal, record, sizeof(record), 0) < 0 || fdatasync(journal) < 0)
		perror("journal");
	saves++;
}

STEP void save_balance(void)
{
	pthread_mutex_lock(&lock);
	uint64_t amount = balance;
	if (!fixed)
		write_journal(amount);
	pthread_mutex_unlock(&lock);
	if (fixed)
		write_journal(amount);
}

static void *teller(void *unused)
{
	pthread_setname_np(pthread_self(), "teller");
	uint64_t last = 0;
	for (int i = 0; i < PAYMENTS; i++)
		last = post_payment(receive_payment(last + 1));
	tellers_left--;
	return unused;
}

int main(int argc, char **argv)
{
	fixed = argc > 1 && !strcmp(argv[1], "--fixed");
	journal = open(".", O_TMPFILE | O_WRONLY, 0600);
	if (journal < 0) {
		perror("journal");
		return 1;
	}
	pthread_t tellers[TELLERS];
	for (int i = 0; i < TELLERS; i++)
		if (pthread_create(&tellers[i], NULL, teller, NULL))
			return 1;
	pthread_setname_np(pthread_self(), "auditor");
	while (tellers_left) {
		save_balance();
		nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
	}
	for (int i = 0; i < TELLERS; i++)
		pthread_join(tellers[i], NULL);
	printf("%d payments, %d saves\n", TELLERS * PAYMENTS, saves);
	return 0;
}
