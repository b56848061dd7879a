/* What the recorder reads of a process's files: any bytes as an ELF object, or as one FDE's CFI. */
#include <dwarf.h>
#include <fcntl.h>

#include "object/functions.h"
#include "python/python.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/rule_cache.h"

enum {
	FRAMES_MAX = 64,
	STACK_WORDS = 64,
	STACK_ADDRESS = 0x7000,
	PLACES_A_SEGMENT = 24,
	FUNCTION_START = 16,
	FUNCTION_SIZE = 64,
};

/* The smallest file that passes for a program. The FDE of its one function comes last. */
struct image {
	Elf64_Ehdr header;
	Elf64_Phdr load;
	Elf64_Shdr sections[3];
	char names[16];
	uint32_t cie_length, cie_id;
	uint8_t cie[16];
	uint32_t fde_length, fde_back, start, size;
	uint8_t no_augmentation;
} __attribute__((packed));

static bool find_site(void *rules, uint64_t address, struct unwind_site *site)
{
	rule_cache_find(rules, address, site);
	return address != 0;
}

/* The stack holds addresses in itself and near `pc`. A snapshot has to guess its frame pointer. */
static void unwind_at(struct object *object, uint64_t pc)
{
	uint16_t machine = object_info(object)->machine == EM_AARCH64 ? EM_AARCH64 : EM_X86_64;
	uint64_t stack[STACK_WORDS];
	for (uint64_t i = 0; i < STACK_WORDS; i++)
		stack[i] = i % 3 ? pc + i : STACK_ADDRESS + (i + 3) * sizeof(uint64_t);
	struct unwind_registers registers;
	unwind_registers_from_syscall(&registers, machine, object_info(object)->is_64_bit,
				      STACK_ADDRESS, pc, NULL);
	CLEANUP(rule_cache_destroyp) struct rule_cache *rules = rule_cache_create(object);
	REQUIRE(rules);
	struct unwind_input input = {.registers = &registers,
				     .stack = stack,
				     .stack_size = sizeof(stack),
				     .find = find_site,
				     .context = rules};
	for (int pass = 0; pass < 2; pass++) {
		struct unwind_frame frames[FRAMES_MAX];
		struct unwind_result result = unwind_stack(&input, frames, FRAMES_MAX);
		REQUIRE(result.count <= FRAMES_MAX && result.stop < UNWIND_STOP_COUNT);
		registers.known = UINT32_MAX;
		for (size_t i = 0; i < CFI_REGISTERS; i++)
			registers.values[i] = registers.values[i] ?: STACK_ADDRESS + 8 * i;
	}
}

static struct image image_for(uint8_t flags, size_t cfi_size)
{
	bool arm = flags & 1;
	size_t size = sizeof(struct image) + cfi_size, table = offsetof(struct image, cie_length);
	return (struct image){
		.header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
			   .e_type = ET_DYN,
			   .e_machine = arm ? EM_AARCH64 : EM_X86_64,
			   .e_version = EV_CURRENT,
			   .e_phoff = offsetof(struct image, load),
			   .e_shoff = offsetof(struct image, sections),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = 3,
			   .e_shstrndx = 1},
		.load = {PT_LOAD, PF_R | PF_X, .p_filesz = size, .p_memsz = size},
		.sections = {{0},
			     {0, SHT_STRTAB, .sh_offset = offsetof(struct image, names),
			      .sh_size = 16},
			     {1, SHT_PROGBITS, SHF_ALLOC, table, table, .sh_size = size - table}},
		.names = "\0.eh_frame",
		.cie_length = 20,
		.cie = {1, 'z', 'R', 'S', 0, 1, 0x78, arm ? 30 : 16, 1, DW_EH_PE_udata4,
			DW_CFA_def_cfa, arm ? 31 : 7, 8, DW_CFA_offset | 16, 1},
		.fde_length = (uint32_t)(13 + cfi_size),
		.fde_back = 28,
		.start = FUNCTION_START,
		.size = FUNCTION_SIZE,
	};
}

/* The input is a byte of flags, and then call frame instructions. */
void fuzz_cfi(struct cursor in)
{
	uint8_t flags = cursor_u8(&in);
	struct image image = image_for(flags, in.left);
	if (!(flags & 2)) { /* not a signal frame: take the letter out */
		memmove(&image.cie[3], &image.cie[4], sizeof(image.cie) - 4);
	}
	CLEANUP(buffer_deinit) struct buffer file = {0};
	buffer_add(&file, &image, sizeof(image));
	buffer_add(&file, in.at, in.left);
	CLEANUP(object_destroyp) struct object *object = NULL;
	struct object_extent function;
	struct error error;
	REQUIRE(object_open_memory(file.bytes, file.size, &object, &error) == 0);
	REQUIRE(object_function(object, FUNCTION_START, &function));
	unwind_at(object, FUNCTION_START + (flags >> 2) % 8);
}

static void visit(struct object *object, struct function_finder *finder, uint64_t address)
{
	struct event_symbol symbol;
	if (function_finder_find(finder, address, &symbol) > 0)
		REQUIRE(symbol.start <= address && strlen(symbol.name) < 1 << 20);
	unwind_at(object, address);
}

void fuzz_elf(struct cursor in)
{
	CLEANUP(object_destroyp) struct object *object = NULL;
	struct error error;
	if (object_open_fd(open(fuzz_file(in.at, in.left), O_RDONLY | O_CLOEXEC), &object, &error) <
	    0)
		return;
	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = function_finder_create(object, NULL);
	REQUIRE(finder);
	if (python_is_in(object))
		python_runtime_destroy(python_runtime_create(object));
	visit(object, finder, object_entry(object));
	visit(object, finder, object_plt(object).end - 1);
	const struct object_segment *segments;
	size_t count = object_segments(object, &segments);
	for (size_t i = 0; i < MIN(count, 4); i++) {
		const struct object_segment *segment = &segments[i];
		uint64_t bias;
		if (!object_mapping_bias(object, segment->offset, segment->file_size, &bias))
			continue;
		for (uint64_t place = 0; place < PLACES_A_SEGMENT; place++)
			visit(object, finder,
			      segment->address + segment->file_size / PLACES_A_SEGMENT * place);
	}
}
