/*
 * Spends 100 ms in second_twin, whose code is the same as that of first_twin, and 50 ms in a
 * function that has an alias of each usual kind. It is also valid C++, where it spends another
 * 50 ms in a constructor, which has two symbols.
 */
#include "timed.h"

NOT_INLINED void first_twin(void)
{
	SPIN(100000);
}

NOT_INLINED void second_twin(void)
{
	SPIN(100000);
}

#ifdef __cplusplus
struct Widget {
	NOT_INLINED Widget();
};

Widget::Widget()
{
	SPIN(100002);
}

extern "C" {
#endif

NOT_INLINED void lone(void)
{
	SPIN(100001);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __internal_name(void) __attribute__((alias("lone")));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void older_name(void) __attribute__((weak, alias("lone")));
void library_lone(void) __attribute__((alias("lone")));

#ifdef __cplusplus
}
#endif

int main(int count, char **arguments)
{
	if (count > 1 && *arguments[1])
		first_twin();
	TIMED("twin", 100, second_twin());
	TIMED("lone", 50, lone());
#ifdef __cplusplus
	TIMED("constructor", 50, Widget());
#endif
	return 0;
}
