/*
 * What scripts/quickstart records by default: a toy server whose two workers compute, wait for a
 * slow backend, and queue for a lock. Its functions are exported so that they outlive stripping.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	REQUESTS = 30,
	ROWS = 30000,
	ROW_SIZE = 12,
	BACKEND_NANOSECONDS = 15000000
};

struct request {
	char text[ROWS][ROW_SIZE];
	int rows[ROWS];
	unsigned digest;
};

void query_backend(struct request *request);
void parse_rows(struct request *request);
int compare_rows(const void *a, const void *b);
void sort_rows(struct request *request);
unsigned checksum(const struct request *request, unsigned sum);
void write_journal(struct request *request);
void *serve_requests(void *request);

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned journal;

void query_backend(struct request *request)
{
	nanosleep(&(struct timespec){.tv_nsec = BACKEND_NANOSECONDS}, NULL);
	for (int i = 0; i < ROWS; i++)
		snprintf(request->text[i], ROW_SIZE, "%d", rand_r(&request->digest));
}

void parse_rows(struct request *request)
{
	for (int i = 0; i < ROWS; i++)
		request->rows[i] = (int)strtol(request->text[i], NULL, 10);
}

int compare_rows(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

void sort_rows(struct request *request)
{
	qsort(request->rows, ROWS, sizeof(int), compare_rows);
	request->digest += request->rows[ROWS / 2];
}

unsigned checksum(const struct request *request, unsigned sum)
{
	for (int pass = 0; pass < 700; pass++)
		for (int i = 0; i < ROWS; i++)
			sum = (sum ^ request->rows[i]) * 16777619;
	return sum;
}

/* The bottleneck: it holds the lock while it computes. */
void write_journal(struct request *request)
{
	pthread_mutex_lock(&journal_lock);
	unsigned sum = journal = checksum(request, journal);
	pthread_mutex_unlock(&journal_lock);
	request->digest += sum;
}

void *serve_requests(void *request)
{
	for (int i = 0; i < REQUESTS; i++) {
		query_backend(request);
		parse_rows(request);
		sort_rows(request);
		write_journal(request);
	}
	return NULL;
}

int main(void)
{
	static struct request requests[2];
	pthread_t second;

	if (pthread_create(&second, NULL, serve_requests, &requests[1]) != 0)
		return 1;
	serve_requests(&requests[0]);
	return pthread_join(second, NULL) != 0;
}
