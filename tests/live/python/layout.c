/*
 * Compares what lib/python knows of a version's structures with that version's own headers, with
 * which this is compiled. It prints each difference, and then the number of fields that it has
 * compared.
 */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>

#include "lib/python/layout.h"

static int compared;

static void compare(const char *name, size_t ours, size_t theirs)
{
	compared++;
	if (ours != theirs)
		printf("%s is %zu, and should be %zu\n", name, ours, theirs);
}

#define SAME(ours, theirs) compare(#ours, ours, theirs)
#define FIELD(ours, type, member) SAME(layout->ours, offsetof(type, member))

static void compare_frames(const struct python_layout *layout)
{
#if PY_MINOR_VERSION == 10
	FIELD(thread_frame, PyThreadState, frame);
	FIELD(thread_cframe, PyThreadState, cframe);
	FIELD(frame_previous, PyFrameObject, f_back);
	FIELD(frame_code, PyFrameObject, f_code);
	FIELD(frame_instruction, PyFrameObject, f_lasti);
	FIELD(code_name, PyCodeObject, co_name);
	FIELD(code_bytecode, PyCodeObject, co_code);
#else
	FIELD(frame_previous, _PyInterpreterFrame, previous);
	FIELD(code_name, PyCodeObject, co_qualname);
	FIELD(code_bytecode, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	FIELD(thread_frame, PyThreadState, cframe);
	FIELD(cframe_frame, _PyCFrame, current_frame);
	FIELD(cframe_previous, _PyCFrame, previous);
	FIELD(frame_code, _PyInterpreterFrame, f_code);
	FIELD(frame_instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
	FIELD(thread_frame, PyThreadState, current_frame);
	FIELD(frame_code, _PyInterpreterFrame, f_executable);
	FIELD(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
	FIELD(frame_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
	FIELD(frame_entry, _PyInterpreterFrame, owner);
	SAME(LAYOUT_OWNER_ENTRY, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
}

static void compare_objects(const struct python_layout *layout)
{
	FIELD(object_type, PyObject, ob_type);
	FIELD(object_size, PyVarObject, ob_size);
	FIELD(object_size + LAYOUT_TYPE_NAME, PyTypeObject, tp_name);
	FIELD(object_size + LAYOUT_TYPE_FLAGS, PyTypeObject, tp_flags);
	FIELD(code_file, PyCodeObject, co_filename);
	FIELD(code_first_line, PyCodeObject, co_firstlineno);
	FIELD(code_lines, PyCodeObject, co_linetable);
	FIELD(bytes_data, PyBytesObject, ob_sval);
	FIELD(string_length, PyASCIIObject, length);
	FIELD(string_state, PyASCIIObject, state);
	SAME(layout->string_ascii_data, sizeof(PyASCIIObject));
	SAME(layout->string_wide_data, sizeof(PyCompactUnicodeObject));
	PyASCIIObject string = {.state = {.kind = 1, .compact = 1, .ascii = 1}};
	uint32_t state;
	memcpy(&state, &string.state, sizeof(state));
	SAME((1U | 8U | 16U) << layout->string_kind_bit, state);
#ifdef Py_GIL_DISABLED
	SAME(layout->is_free_threaded, true);
	SAME(LAYOUT_LOCAL_COUNT, offsetof(PyObject, ob_ref_local));
	SAME(LAYOUT_SHARED_COUNT, offsetof(PyObject, ob_ref_shared));
#if PY_MINOR_VERSION >= 14
	FIELD(code_copies, PyCodeObject, co_tlbc);
#endif
#else
	SAME(layout->is_free_threaded || layout->code_copies, false);
#endif
}

/* From 3.13 on, standard input has the interpreter's debug offsets. */
int main(void)
{
	struct python_layout found;
	const struct python_layout *layout = &found;
	char offsets[LAYOUT_OFFSETS_SIZE];
	uint32_t version;
	if (!layout_of_version(PY_MINOR_VERSION, &found) &&
	    !layout_from_debug_offsets(offsets, fread(offsets, 1, sizeof(offsets), stdin), &version,
				       &found))
		return EXIT_FAILURE;
	FIELD(runtime_interpreters, _PyRuntimeState, interpreters.head);
	FIELD(interpreter_next, PyInterpreterState, next);
	FIELD(thread_interpreter, PyThreadState, interp);
	compare_frames(layout);
	compare_objects(layout);
	printf("%d compared\n", compared);
	return EXIT_SUCCESS;
}
