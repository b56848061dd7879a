// inlined [MS]: a large C++ program whose time is spread over thousands of deeply inlined places.
// Build it with -O2 -g. It runs the standard containers and algorithms over several record types
// for MS of CPU time, 2500 by default.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <map>
#include <numeric>
#include <queue>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

template <int Kind> struct Record {
	std::string name;
	std::array<unsigned, Kind + 1> keys;

	bool operator<(const Record &other) const
	{
		return std::tie(keys, name) < std::tie(other.keys, other.name);
	}
};

template <int Kind> std::vector<Record<Kind>> make_records(std::mt19937 &random)
{
	std::vector<Record<Kind>> records(300);
	for (auto &record : records) {
		record.name = "record-" + std::to_string(random() % 500);
		std::generate(record.keys.begin(), record.keys.end(), [&] { return random() % 8; });
	}
	return records;
}

template <int Kind> size_t shuffle_records(std::mt19937 &random)
{
	auto records = make_records<Kind>(random);
	std::map<Record<Kind>, int> counts;
	std::unordered_map<std::string, std::deque<Record<Kind>>> groups;
	std::priority_queue<Record<Kind>> largest;
	for (const auto &record : records) {
		counts[record]++;
		groups[record.name].push_back(record);
		largest.push(record);
		if (largest.size() > 40)
			largest.pop();
	}
	std::stable_sort(records.begin(), records.end(),
			 [](const auto &a, const auto &b) { return a.name < b.name; });
	std::shuffle(records.begin(), records.end(), random);
	std::sort(records.begin(), records.end());
	return std::accumulate(
		groups.begin(), groups.end(), counts.size(),
		[](size_t sum, const auto &group) { return sum + group.second.size(); });
}

template <int... Kinds>
size_t shuffle_all(std::mt19937 &random, std::integer_sequence<int, Kinds...>)
{
	return (shuffle_records<Kinds>(random) + ...);
}

size_t match_names(std::mt19937 &random)
{
	size_t matches = 0;
	for (int round = 0; round < 10; round++) {
		std::regex pattern("([a-z]+)-(\\d{1,2}|" + std::to_string(random() % 500) + ")$");
		for (const auto &record : make_records<0>(random))
			matches += random() % 8 == 0 && std::regex_search(record.name, pattern);
	}
	return matches;
}

int main(int count, char **arguments)
{
	std::clock_t end = (count > 1 ? std::atol(arguments[1]) : 2500) * (CLOCKS_PER_SEC / 1000);
	std::mt19937 random(1);
	size_t sum = 0;
	while (std::clock() < end)
		sum += shuffle_all(random, std::make_integer_sequence<int, 6>()) +
		       match_names(random);
	std::printf("%zu\n", sum);
}
