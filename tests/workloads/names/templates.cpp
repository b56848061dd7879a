// Spends its time in functions whose mangled names have something to drop and something to keep.
#include <vector>

#include "timed.h"

namespace shapes
{
template <typename Item, int Size> struct Grid {
	NOT_INLINED long fill(const std::vector<Item> &items, int ms) const
	{
		TIMED("heavy", ms, touch());
		return long(items.size());
	}

	static INLINED void touch()
	{
		SPIN(100000);
	}
};

template <typename Signature> NOT_INLINED int call(Signature *, int ms)
{
	TIMED("light", ms, SPIN(100001));
	return ms;
}
} // namespace shapes

int main(int count, char **)
{
	shapes::Grid<float, 3>().fill({}, 200 * count);
	return !shapes::call<void(int)>(nullptr, 100 * count);
}
