// An extension module. It keeps to the stable ABI, so that one build serves every Python.
#define Py_LIMITED_API 0x03080000
#include <Python.h>

static long twice(long n) {
    return n * 2; // twice
}

static PyObject *scale(PyObject *self, PyObject *number) {
    long n = PyLong_AsLong(number); // scale
    long result = twice(n);
    return PyLong_FromLong(result);
}

static PyObject *apply(PyObject *self, PyObject *args) {
    PyObject *function = PyTuple_GetItem(args, 0);
    int offset = 100;
    PyObject *got = PyObject_CallFunctionObjArgs(function, PyTuple_GetItem(args, 1), NULL); // call
    long sum = got ? PyLong_AsLong(got) + offset : 0; // back
    return got ? PyLong_FromLong(sum) : NULL;
}

static PyObject *crash(PyObject *self, PyObject *unused) {
    int *nowhere = NULL;
    return PyLong_FromLong(*nowhere); // crash
}

static PyObject *spin(PyObject *self, PyObject *unused) {
    for (volatile long turns = 0;; turns++) {} // spin
}

static PyMethodDef methods[] = {
    {"scale", scale, METH_O}, {"apply", apply, METH_VARARGS},
    {"crash", crash, METH_NOARGS}, {"spin", spin, METH_NOARGS}, {NULL},
};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, methods};
PyMODINIT_FUNC PyInit_extension(void) { return PyModule_Create(&module); }
