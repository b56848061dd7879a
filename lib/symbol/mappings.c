#include "lib/symbol/mappings.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/macros.h"

static volatile sig_atomic_t pages_lost;

static void replace_page(int number, siginfo_t *fault, void *context UNUSED)
{
	int saved = errno;
	size_t size = getauxval(AT_PAGESZ);
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % size;
	if (fault->si_code == BUS_ADRERR &&
	    mmap(page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != MAP_FAILED) {
		pages_lost++;
	} else {
		(void)signal(number, SIG_DFL);
		(void)raise(number);
	}
	errno = saved;
}

void mappings_guard(void)
{
	sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
		  NULL);
}

int mappings_pages_lost(void)
{
	return pages_lost;
}
