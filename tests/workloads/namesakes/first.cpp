/* With second.cpp: different functions that have one name, and one function in several copies. */
#include "shared.h"

static OUT_OF_LINE void helper()
{
	spin();
}

INLINED void step()
{
	spin();
}

OUT_OF_LINE void over(int)
{
	spin();
}

OUT_OF_LINE void over(double)
{
	spin();
}

int main()
{
	helper();
	step();
	over(1);
	over(1.0);
	run_both_copies();
	second();
	return 0;
}
