/* Its static functions have the names of those in first.cpp, and are on the same lines. */
#include "shared.h"

static OUT_OF_LINE void helper()
{
	spin();
}

INLINED void step()
{
	spin();
}

OUT_OF_LINE void second()
{
	helper();
	step();
	run_both_copies();
	__asm__ volatile(""); /* This keeps the last call from becoming a jump. */
}
