/*
 * Hash functions for tables in memory. Their values are never stored in a file, so they may change.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t hash_u64(uint64_t value)
{
	__uint128_t product = (__uint128_t)(value ^ 0x2545f4914f6cdd1dULL) * 0x9e3779b97f4a7c15ULL;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_u64(hash_u64(first) + second);
}
