/* Two functions of planes.py in C, where the compiler makes vector code of their loops. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <string.h>

#define ENTRY_BYTES 16
#define COLUMNS 4

/* The planes of a whole chunk lie a power of two apart, and so would evict each other from the
 * processor's cache. A block of entries is therefore spread on the stack first. */
#define BLOCK 256

static void spread(const char *entries, size_t count, char *const *planes)
{
    char block[ENTRY_BYTES][BLOCK];
    for (size_t done = 0; done < count; done += BLOCK, entries += sizeof block) {
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        for (size_t ahead = sizeof block; ahead < 2 * sizeof block; ahead += 64)
            __builtin_prefetch(entries + ahead); /* The program has written these on another core. */
        for (size_t index = 0; index < size; index++)
            for (int plane = 0; plane < ENTRY_BYTES; plane++)
                block[plane][index] = entries[index * ENTRY_BYTES + plane];
        for (int plane = 0; plane < ENTRY_BYTES; plane++)
            memcpy(planes[plane] + done, block[plane], size);
    }
}

static void interleave(const char *restrict planes, size_t count, char *restrict numbers)
{
    for (size_t index = 0; index < count; index++)
        for (size_t plane = 0; plane < 4; plane++)
            numbers[4 * index + plane] = planes[plane * count + index];
}

static PyObject *interleaved(PyObject *module, PyObject *column)
{
    Py_ssize_t size = PyBytes_Size(column);
    PyObject *numbers = size < 0 ? NULL : PyBytes_FromStringAndSize(NULL, size / 4 * 4);
    if (numbers)
        interleave(PyBytes_AsString(column), (size_t)size / 4, PyBytes_AsString(numbers));
    return numbers;
}

static PyObject *columns_of(PyObject *module, PyObject *entries)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(entries, &buffer, PyBUF_SIMPLE))
        return NULL;
    Py_ssize_t count = buffer.len / ENTRY_BYTES;
    PyObject *columns = PyList_New(COLUMNS);
    char *planes[ENTRY_BYTES];
    for (int index = 0; columns && index < COLUMNS; index++) {
        PyObject *column = PyBytes_FromStringAndSize(NULL, 4 * count);
        if (!column || PyList_SetItem(columns, index, column))
            Py_CLEAR(columns);
        for (int plane = 0; columns && plane < 4; plane++)
            planes[4 * index + plane] = PyBytes_AsString(column) + plane * count;
    }
    if (columns)
        spread(buffer.buf, (size_t)count, planes);
    PyBuffer_Release(&buffer);
    return columns;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "compiled_planes", NULL, 0,
    (PyMethodDef[]){{"columns_of", columns_of, METH_O}, {"interleaved", interleaved, METH_O}, {NULL}},
};

PyMODINIT_FUNC PyInit_compiled_planes(void)
{
    return PyModuleDef_Init(&definition);
}
