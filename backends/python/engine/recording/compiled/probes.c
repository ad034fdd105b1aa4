/* The compiled probes. ../twin/ does the same in Python, and writes the same bytes.
 *
 * The module is built once for the stable ABI, and uses only what Python 3.8 has. The names that
 * start with L_ are those of ../layout.py, which the build defines. The headers hold code, so that
 * the compiler sees it all at once. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The stable ABI keeps this function, but newer headers leave it out. */
PyAPI_FUNC(PyObject *) PyWeakref_GetObject(PyObject *reference);

static struct {
    PyObject *f_code, *f_globals, *dict, *func, *self, *closure;
} names;

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#include "table.h"
#include "entries.h"
#include "calls.h"
#include "values.h"

#define ONLY_SOMETIMES (L_ONLY_CHANGEABLE | L_ONLY_IF_LENT | L_ONLY_IF_FILLING)

typedef struct {
    uint32_t site, flags;
} Target;

/* A constant of recorded code. `probe[values]` logs the values, and gives the first. */
typedef struct {
    PyObject_VAR_HEAD
    /* Unless it is zero, the word `then` is logged last, and starts the next statement or round. */
    uint32_t site, then;
    uint8_t operation, depth, mode, is_packed;
    /* The probe remembers the last C function that it saw called, and the place of its name. */
    PyCFunction last_function;
    uint64_t last_name, last_texts;
    Target targets[];
} Probe;

static PyObject *probe_type, *reduced;
static PyTypeObject *function_type;
static PyCFunction list_sort;

static inline PyObject *value_at(const Probe *probe, PyObject *given, Py_ssize_t index)
{
    return probe->is_packed ? PyTuple_GetItem(given, index) : given;
}

static int is_wanted(Look *look, uint32_t flags, PyObject *value)
{
    Class *kind = class_of(look, Py_TYPE(value));
    if (!kind || flags & L_ONLY_IF_FILLING)
        return kind && kind->is_filling;
    if ((flags & L_ONLY_IF_TABLE) == L_ONLY_IF_TABLE)
        return kind->shape == L_TABLE;
    if (kind->shape == L_TABLE)
        return flags & L_ONLY_CHANGEABLE || (flags & L_IF_LENT_OR_TABLE) == L_IF_LENT_OR_TABLE;
    if (flags & L_ONLY_CHANGEABLE)
        return kind->shape <= L_DEQUE;
    if (!kind->is_changeable)
        return 0;
    Known *known = known_at(value);
    return known && known->is_lent;
}

/* Fill in the entry for a method's receiver, and return whether there is one. The receiver counts
 * as lent, unless the method is recorded or dbgtui knows what it does, as for all methods of
 * built-in containers but `sort`. */
static int receiver_entry(Look *look, Entry *entry, PyObject *method, uint32_t tag)
{
    int is_recorded = tag == L_METHOD && look->is_recorded;
    uint32_t site = L_RECEIVER, flags = L_IS_LENT;
    if (tag == L_BUILTIN) {
        Class *kind = class_of(look, Py_TYPE(method));
        if (!kind || kind->shape != L_C_FUNCTION || Py_SIZE(kind->slots) < 2)
            return 0;
    }
    int is_c_function = Py_TYPE(method) == &PyCFunction_Type;
    PyObject *receiver = is_c_function ? PyCFunction_GetSelf(method) : borrowed(method, names.self);
    receiver = receiver ? receiver : Py_None;
    Class *kind = class_of(look, Py_TYPE(receiver));
    if (is_recorded) {
        site = L_SELF;
        flags = 0;
    } else if (tag == L_BUILTIN && kind && kind->shape >= L_LIST && kind->shape <= L_DEQUE) {
        flags = is_c_function && PyCFunction_GetFunction(method) == list_sort ? flags : L_WILL_CHANGE;
    }
    Encoded encoded = encode(look, receiver, flags, Py_REFCNT(receiver) - 1, 0);
    entry->word = site << 8 | encoded.tag;
    entry->payload = encoded.payload;
    return 1;
}

/* Return the bit for a call's depth of nesting. A call too deep has none, so counts as
 * unrecorded. */
static inline uint8_t bit_of_nesting(uint32_t flags)
{
    uint32_t nesting = flags / L_NESTING % (L_DEEPEST_NESTING + 1);
    return nesting < L_DEEPEST_NESTING ? (uint8_t)(1 << nesting) : 0;
}

static void log_value(Look *look, Call *call, Target target, PyObject *value)
{
    uint32_t flags = target.flags;
    if (flags & L_IS_LENT && call->recorded_callees & bit_of_nesting(flags))
        flags ^= L_IS_LENT | L_IS_PASSED;
    if (flags & ONLY_SOMETIMES && !is_wanted(look, flags, value))
        return;
    Known *known = flags & (L_IS_CONSTRUCTED | L_ONLY_IF_LENT) ? known_at(value) : NULL;
    if (flags & L_IS_CONSTRUCTED && !(known && known->is_constructed))
        call->constructed = value;
    Encoded encoded = encode(look, value, flags, Py_REFCNT(value) - 1, 0);
    if ((flags & L_ONLY_IF_TABLE) == L_ONLY_IF_LENT && known && known->copied <= look->began)
        return; /* The object was too large to be copied again. */
    Entry entries[2] = {{0, call->number, 0}, {target.site << 8 | encoded.tag, call->number, encoded.payload}};
    if (flags & L_IS_CALLEE && (encoded.tag == L_OBJECT || encoded.tag == L_METHOD) && look->is_recorded)
        call->recorded_callees |= bit_of_nesting(flags);
    int is_method = flags & L_IS_CALLEE && (encoded.tag == L_METHOD || encoded.tag == L_BUILTIN);
    if (is_method && receiver_entry(look, entries, value, encoded.tag))
        write_entries(entries, 2);
    else
        write_entries(entries + 1, 1);
}

/* Log a callee that is written in C. Its name is cached, since making it takes longer than the
 * call. */
static void log_c_function(Look *look, Probe *probe, Call *call, uint32_t site, PyObject *function)
{
    PyObject *receiver = PyCFunction_GetSelf(function);
    int is_of_module = receiver && Py_TYPE(receiver) == &PyModule_Type;
    if (probe->last_function != PyCFunction_GetFunction(function) || probe->last_texts != ring.text_era) {
        Encoded name = encode(look, function, 0, 1, 0);
        probe->last_function = name.tag == L_BUILTIN ? PyCFunction_GetFunction(function) : NULL;
        probe->last_name = name.payload;
        probe->last_texts = ring.text_era;
    }
    uint32_t tag = probe->last_function ? L_BUILTIN : L_UNKNOWN;
    Entry entries[2] = {{0, call->number, 0}, {site << 8 | tag, call->number, probe->last_name}};
    if (!is_of_module && receiver_entry(look, entries, function, L_BUILTIN))
        write_entries(entries, 2);
    else
        write_entries(entries + 1, 1);
}

static void log_cells(Call *call, uint32_t site, PyObject *function)
{
    PyObject *cells = borrowed(function, names.closure);
    for (Py_ssize_t index = 0; cells && index < Py_SIZE(cells); index++)
        write_entry(site, L_CELL, call->number, (uintptr_t)PyTuple_GetItem(cells, index));
}

ALWAYS_INLINE int log_small_integer(const Call *call, Target target, PyObject *value)
{
    if (!PyLong_CheckExact(value))
        return 0;
    if (target.flags & (ONLY_SOMETIMES | L_IS_SKIPPED))
        return 1;
    int overflows;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflows);
    if (UNLIKELY(overflows))
        return 0;
    write_entry(target.site, L_INT, call->number, (uint64_t)number);
    return 1;
}

/* A recorded function that has been logged before needs only its number. */
ALWAYS_INLINE int log_known_callee(Call *call, Target target, PyObject *value)
{
    if (!(target.flags & L_IS_CALLEE) || Py_TYPE(value) != function_type)
        return 0;
    Known *known = known_at(value);
    if (!known || !known->is_recorded || known->epoch != ring.epoch ||
        known->fingerprint != (uintptr_t)borrowed_by(&code_of_function, value))
        return 0;
    known->seen = ++values.clock;
    call->recorded_callees |= bit_of_nesting(target.flags);
    write_entry(target.site, L_OBJECT, call->number, known->number);
    return 1;
}

/* Return 0, with the exception set, if a signal's handler has raised one during the look. */
static int pass_on_signal(Look *look)
{
    if (!look->signalled)
        return 1;
    PyErr_SetObject((PyObject *)Py_TYPE(look->signalled), look->signalled);
    Py_DECREF(look->signalled);
    return 0;
}

/* Log a probe's values from `first` on. Return 0 if a signal's handler has raised meanwhile. */
__attribute__((noinline)) static int log_in_full(Probe *probe, Call *call, PyObject *given, int is_direct,
                                                 Py_ssize_t first, uint64_t began)
{
    Look look = {.began = began, .looked = call->looked, .statement = probe->site};
    for (Py_ssize_t index = first; index < Py_SIZE((PyObject *)probe); index++) {
        Target target = probe->targets[index];
        PyObject *value = value_at(probe, given, index);
        if (target.flags & L_IS_SKIPPED || log_small_integer(call, target, value))
            continue;
        if (target.flags & L_IS_ARGUMENT && !is_direct)
            target.flags = (target.flags & ~L_IS_ARGUMENT) | L_LOOK_AGAIN;
        if (target.flags & L_IS_CALLEE)
            call->recorded_callees &= ~bit_of_nesting(target.flags);
        if (target.flags & L_HOLDS_CELLS)
            log_cells(call, target.site, value);
        else if (target.flags & L_IS_CALLEE && Py_TYPE(value) == &PyCFunction_Type)
            log_c_function(&look, probe, call, target.site, value);
        else
            log_value(&look, call, target, value);
    }
    if (look.due)
        encode(&look, look.due, 0, 1, 0);
    if (values.clock != began)
        call->looked = values.clock;
    return pass_on_signal(&look);
}

/* The commonest values need no look at any object, and are logged without preparing for one. */
ALWAYS_INLINE int log_values(Probe *probe, Call *call, PyObject *given, int is_direct)
{
    int is_fine = 1;
    uint64_t began = values.clock;
    Py_ssize_t count = Py_SIZE((PyObject *)probe), index = 0;
    for (; index < count; index++) {
        Target target = probe->targets[index];
        PyObject *value = value_at(probe, given, index);
        if (!log_small_integer(call, target, value) && !log_known_callee(call, target, value))
            break;
    }
    if (index < count)
        is_fine = log_in_full(probe, call, given, is_direct, index, began);
    else if (values.clock != began)
        call->looked = values.clock;
    if (probe->then)
        write_word(probe->then, call->number, 0);
    return is_fine;
}

static inline void begin(Call *call, const Probe *probe, uint32_t number, const void *code, Caller caller)
{
    *call = (Call){.number = number, .is_running = 1, .mode = probe->mode, .code = code,
                   .looked = values.clock};
    write_entry(probe->site, caller.is_direct ? L_DIRECT : L_INDIRECT, number, link_to(call, caller.call));
}

__attribute__((noinline)) static void log_serving(uint32_t call)
{
    PyObject *current = PyObject_CallFunctionObjArgs(calls.current_request, NULL);
    long request = current ? PyLong_AsLong(current) : 0;
    Py_XDECREF(current);
    PyErr_Clear();
    if (request > 0)
        write_entry(L_SERVING, L_INT, 0, (uint64_t)request | (uint64_t)call << 32);
}

static int log_enter(Probe *probe, PyObject *frame, PyObject *given)
{
    Call *call = table_get(&calls.by_frame, frame);
    if (!call)
        return 1;
    uint32_t unstarted_number = call->unstarted_number;
    call->number = call->unstarted_number = call->is_running = 0;
    int opens = (probe->mode & L_OPENS_RECORDING) != 0, is_shut = calls.is_gated && !calls.open_count;
    if (is_shut && !opens) {
        PyObject *below = borrowed_by(&back_of_frame, frame);
        if (!below || !call_at(below))
            return 1;
    }
    Caller caller = caller_of(frame);
    if (caller.is_debugger)
        return 1;
    if (is_shut && opens) {
        values.era++;
        write_entry(L_GAP, L_MARK, 0, 0);
    }
    calls.open_count += opens;
    const void *code = probe->mode ? borrowed(frame, names.f_code) : NULL;
    int is_paired = probe->mode & L_SUSPENDS && unstarted_number && call->unstarted_code == code;
    uint32_t number = is_paired ? unstarted_number : new_call_number();
    if (UNLIKELY(!caller.is_direct && calls.current_request))
        log_serving(number);
    begin(call, probe, number, code, caller);
    calls.last_frame = frame;
    calls.last_call = call;
    return log_values(probe, call, given, caller.is_direct || is_paired);
}

/* Log the start of a generator expression's call, which has no statement to do that itself. */
static void log_generate(Look *look, const Probe *probe, Call *maker, PyObject *generator)
{
    Class *kind = class_of(look, Py_TYPE(generator));
    PyObject *frame = kind ? borrowed(generator, PyTuple_GetItem(kind->slots, 0)) : NULL;
    Call *call = frame ? table_get(&calls.by_frame, frame) : NULL;
    if (call)
        begin(call, probe, new_call_number(), borrowed(frame, names.f_code), (Caller){maker, NULL, 1, 0});
}

/* Log the new caller of a generator that resumes, and of each coroutine that awaits it. */
static void log_go_on(PyObject *frame)
{
    for (Call *call = call_at(frame); call && call->mode & L_SUSPENDS;) {
        Caller caller = caller_of(frame);
        uint64_t before = link_of(call), link = link_to(call, caller.call);
        if (link != before)
            write_entry(L_RESUME, L_INDIRECT, call->number, link);
        call = caller.call;
        frame = caller.frame;
    }
}

static inline void log_end(Call *call)
{
    call->is_running = 0;
    calls.open_count -= (call->mode & L_OPENS_RECORDING) != 0;
    Known *known = call->constructed ? known_at(call->constructed) : NULL;
    if (known) {
        known->seen = ++values.clock;
        known->is_constructed = 0;
        known->is_handed = 1;
    }
    write_entry(L_LEAVE, L_MARK, call->number, 0);
}

static void log_raise(Look *look, Call *call)
{
    PyObject *kind, *error, *traceback;
    PyErr_GetExcInfo(&kind, &error, &traceback);
    look->began = look->looked = values.clock;
    Encoded encoded = encode(look, error ? error : Py_None, 0, 1, 0);
    write_entry(L_UNWIND, encoded.tag, call->number, encoded.payload);
    /* The program's own exception is on its way, and an overflow of ours must not replace it. */
    if (look->signalled && PyErr_GivenExceptionMatches(look->signalled, PyExc_RecursionError))
        Py_CLEAR(look->signalled);
    Py_XDECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

/* Run one of the operations that only generators, coroutines and exceptions need. */
__attribute__((noinline)) static int log_rarer(Probe *probe, Call *call, PyObject *frame, PyObject *given)
{
    Look look = {0};
    if (probe->operation == L_GENERATE)
        log_generate(&look, probe, call, value_at(probe, given, 0));
    else if (probe->operation == L_GO_ON)
        log_go_on(frame);
    else
        log_raise(&look, call);
    int is_fine = pass_on_signal(&look) && log_values(probe, call, given, 1);
    if (probe->operation == L_RAISE)
        log_end(call);
    return is_fine;
}

ALWAYS_INLINE int run(Probe *probe, PyObject *frame, PyObject *given)
{
    if (probe->operation == L_ENTER)
        return log_enter(probe, frame, given);
    Call *call = running_call(frame);
    if (UNLIKELY(!call))
        return 1;
    if (probe->operation <= L_NEXT_ROUND) {
        write_entry(probe->site, probe->operation == L_STATEMENT ? L_MARK : L_ROUND, call->number, 0);
        return 1;
    }
    if (UNLIKELY(probe->operation >= L_RAISE))
        return log_rarer(probe, call, frame, given);
    int is_fine = log_values(probe, call, given, 1);
    if (probe->operation != L_VALUES)
        log_end(call);
    return is_fine;
}

static PyObject *probe_subscript(PyObject *self, PyObject *given)
{
    Probe *probe = (Probe *)self;
    PyObject *frame = ring.is_on ? (PyObject *)PyEval_GetFrame() : NULL;
    for (int depth = probe->depth; UNLIKELY(depth) && frame; depth--)
        frame = borrowed_by(&back_of_frame, frame);
    if (frame && UNLIKELY(!run(probe, frame, given)))
        return NULL;
    return Py_NewRef(probe->operation == L_ENTER ? Py_None : value_at(probe, given, 0));
}

static PyObject *probe_reduce(PyObject *self, PyObject *unused)
{
    const Probe *probe = (Probe *)self;
    return Py_NewRef(PyTuple_GetItem(reduced, probe->operation == L_ENTER ? 0 : 1 + probe->is_packed));
}

static PyObject *probe_function_site(PyObject *self, void *unused)
{
    const Probe *probe = (Probe *)self;
    return PyLong_FromLong(probe->operation == L_ENTER ? (long)probe->site : 0);
}

static PyObject *new_probe(PyObject *module, PyObject *arguments)
{
    unsigned char operation, depth, mode, is_packed;
    unsigned int first, site, then;
    PyObject *targets;
    if (!PyArg_ParseTuple(arguments, "IbIbbbO!I", &first, &operation, &site, &depth, &mode, &is_packed,
                          &PyTuple_Type, &targets, &then))
        return NULL;
    Py_ssize_t count = Py_SIZE(targets) / 2;
    Probe *probe = PyObject_NewVar(Probe, (PyTypeObject *)probe_type, count);
    if (!probe)
        return NULL;
    probe->site = first + site;
    probe->then = then;
    probe->operation = operation;
    probe->depth = depth;
    probe->mode = mode;
    probe->is_packed = is_packed;
    probe->last_function = NULL;
    for (Py_ssize_t index = 0; index < count; index++) {
        probe->targets[index].site = first + (uint32_t)PyLong_AsLong(PyTuple_GetItem(targets, 2 * index));
        probe->targets[index].flags = (uint32_t)PyLong_AsLong(PyTuple_GetItem(targets, 2 * index + 1));
    }
    return (PyObject *)probe;
}

/* Before Python 3.10, a built-in type does not tell its slots. */
static void set_getter(Getter *getter, const char *name)
{
    getter->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(getter->descriptor), Py_tp_descr_get);
    PyErr_Clear();
    getter->name = PyUnicode_InternFromString(name);
}

static PyObject *prepare(PyObject *module, PyObject *arguments)
{
    PyObject *sort;
    if (!PyArg_ParseTuple(arguments, "pO!OO!(OOOOOOp)", &calls.is_gated, &PyTuple_Type,
                          &calls.debuggers_globals, &calls.rerun_globals, &PyTuple_Type, &reduced,
                          &values.describe_class, &values.label_of, &values.is_our_bug,
                          &back_of_frame.descriptor, &code_of_function.descriptor, &sort,
                          &values.is_overflow_fatal))
        return NULL;
    function_type = (PyTypeObject *)PyObject_GetAttrString(code_of_function.descriptor, "__objclass__");
    set_getter(&back_of_frame, "f_back");
    set_getter(&code_of_function, "__code__");
    list_sort = PyCFunction_GetFunction(sort);
    Py_INCREF(arguments); /* The references above are borrowed from this tuple for good. */
    return Py_NewRef(Py_None);
}

/* Start writing to a ring, or stop if it is None. A forked process opens its own ring, and goes on
 * with the calls that are running. */
static PyObject *open_ring(PyObject *module, PyObject *arguments)
{
    PyObject *mapping;
    if (!PyArg_ParseTuple(arguments, "Ol", &mapping, &ring.host))
        return NULL;
    stop_writing();
    PyBuffer_Release(&ring.buffer);
    if (mapping == Py_None)
        return Py_NewRef(Py_None);
    if (PyObject_GetBuffer(mapping, &ring.buffer, PyBUF_WRITABLE))
        return NULL;
    ring.header = ring.buffer.buf;
    ring.texts = (char *)ring.buffer.buf + L_HEADER_BYTES;
    ring.first = ring.next = (Entry *)(ring.texts + L_TEXT_BYTES);
    ring.end = ring.first + L_ENTRY_BYTES / sizeof(Entry);
    ring.laps = ring.text_end = ring.epoch = values.object_count = 0;
    ring.is_on = 1;
    forget_texts();
    values.era++;
    values.birth_credit = values.copy_credit = L_MOST_CREDIT;
    return Py_NewRef(Py_None);
}

static PyObject *log_text(PyObject *module, PyObject *arguments)
{
    unsigned int site, subject = 0;
    PyObject *data;
    if (!PyArg_ParseTuple(arguments, "IS|I", &site, &data, &subject))
        return NULL;
    if (ring.is_on)
        write_entry(site, L_TEXT, subject, add_text(PyBytes_AsString(data), (size_t)PyBytes_Size(data), "\xff"));
    return Py_NewRef(Py_None);
}

/* Return the number and the frame of the nearest recorded call, or None while nothing is recorded. */
static PyObject *recorded_caller(PyObject *module, PyObject *unused)
{
    Caller caller = caller_of((PyObject *)PyEval_GetFrame());
    if (!ring.is_on || caller.is_debugger || (calls.is_gated && !calls.open_count))
        return Py_NewRef(Py_None);
    return Py_BuildValue("IO", caller.call ? caller.call->number : 0, caller.call ? caller.frame : Py_None);
}

static PyObject *follow_requests(PyObject *module, PyObject *current_request)
{
    calls.current_request = Py_NewRef(current_request);
    return Py_NewRef(Py_None);
}

/* `around(original, before, …)` calls a library's function with no frame of ours below it, which a
 * traceback or a warning would show. `before` may return a function that gets the outcome. */
static PyObject *around(PyObject *module, PyObject *arguments, PyObject *named)
{
    PyObject *given = PyTuple_GetSlice(arguments, 2, PY_SSIZE_T_MAX), *result = NULL;
    PyObject *before = given ? PyTuple_GetItem(arguments, 1) : NULL;
    PyObject *after = before ? PyObject_CallFunctionObjArgs(before, given, named, NULL) : NULL;
    if (after)
        result = PyObject_Call(PyTuple_GetItem(arguments, 0), given, named);
    if (after && after != Py_None) {
        PyObject *kind, *error, *traceback;
        PyErr_Fetch(&kind, &error, &traceback);
        PyErr_NormalizeException(&kind, &error, &traceback);
        PyObject *done = PyObject_CallFunctionObjArgs(after, result ? result : Py_None, error, NULL);
        if (done) {
            PyErr_Restore(kind, error, traceback);
        } else { /* A signal's handler has raised. */
            Py_CLEAR(result);
            Py_XDECREF(kind);
            Py_XDECREF(error);
            Py_XDECREF(traceback);
        }
        Py_XDECREF(done);
    }
    Py_XDECREF(after);
    Py_XDECREF(given);
    return result;
}

/* Log that the debugger has set a variable, or deleted it if the holder is empty. */
static PyObject *log_variable(PyObject *module, PyObject *arguments)
{
    PyObject *frame, *name, *holder;
    if (!PyArg_ParseTuple(arguments, "OUO!", &frame, &name, &PyTuple_Type, &holder))
        return NULL;
    Call *call = ring.is_on ? call_at(frame) : NULL;
    if (call) {
        Look look = {.began = values.clock, .looked = values.clock};
        Encoded value = {L_MARK, 0};
        if (Py_SIZE(holder))
            value = encode(&look, PyTuple_GetItem(holder, 0), L_LOOK_AGAIN, 1, 0);
        Encoded key = encode(&look, name, 0, 1, 0);
        Entry entries[] = {{L_ASSIGNED_NAME << 8 | key.tag, call->number, key.payload},
                           {L_ASSIGNED << 8 | value.tag, call->number, value.payload}};
        if (PyUnicode_GetLength(name))
            write_entries(entries, 2);
        Py_XDECREF(look.signalled);
    }
    return Py_NewRef(Py_None);
}

static PyObject *call_number(PyObject *module, PyObject *frame)
{
    Call *call = table_find(&calls.by_frame, frame);
    return PyLong_FromUnsignedLong(call ? call->number : 0);
}

static PyType_Spec probe_spec = {
    "dbgtui.Probe", sizeof(Probe), sizeof(Target), Py_TPFLAGS_DEFAULT,
    (PyType_Slot[]){
        {Py_mp_subscript, probe_subscript},
        {Py_tp_methods, (PyMethodDef[]){{"__reduce__", probe_reduce, METH_NOARGS}, {NULL}}},
        {Py_tp_getset, (PyGetSetDef[]){{"function_site", probe_function_site}, {NULL}}},
        {0, NULL},
    },
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "probes", NULL, -1,
    (PyMethodDef[]){
        {"prepare", prepare, METH_VARARGS},
        {"open_ring", open_ring, METH_VARARGS},
        {"new_probe", new_probe, METH_VARARGS},
        {"log_text", log_text, METH_VARARGS},
        {"log_variable", log_variable, METH_VARARGS},
        {"call_number", call_number, METH_O},
        {"recorded_caller", recorded_caller, METH_NOARGS},
        {"follow_requests", follow_requests, METH_O},
        {"around", (PyCFunction)(void (*)(void))around, METH_VARARGS | METH_KEYWORDS},
        {NULL},
    },
};

PyMODINIT_FUNC PyInit_probes(void)
{
    names.f_code = PyUnicode_InternFromString("f_code");
    names.f_globals = PyUnicode_InternFromString("f_globals");
    names.dict = PyUnicode_InternFromString("__dict__");
    names.func = PyUnicode_InternFromString("__func__");
    names.self = PyUnicode_InternFromString("__self__");
    names.closure = PyUnicode_InternFromString("__closure__");
    probe_type = PyErr_Occurred() ? NULL : PyType_FromSpec(&probe_spec);
    PyObject *module = probe_type ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddIntConstant(module, "PACKS_VALUES", 0))
        Py_CLEAR(module);
    return module;
}
