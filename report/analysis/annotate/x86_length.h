/*
 * Capstone lacks many instructions of newer processors, and the C library's string functions are
 * full of them. x86 instructions vary in length, so to go on after one we must measure it
 * ourselves.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The length of a 64-bit instruction in the encodings that extensions use: VEX, EVEX, and those
 * opcodes after 0F that are still being given out. 0 for any other.
 */
size_t x86_length_of_extension(const uint8_t *bytes, size_t size);
