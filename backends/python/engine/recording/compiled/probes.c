/* The compiled probes. ../twin/ does the same in Python, and writes the same bytes.
 *
 * The module is built once for the stable ABI, and uses only what Python 3.8 has. The names that
 * start with L_ are those of ../layout.py, which the build defines. The headers hold code, so that
 * the compiler sees it all at once. */

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <structmember.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static struct {
    PyObject *f_code, *dict, *self, *closure, *tb_frame, *tb_lineno;
} names;

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))
#define COLD static __attribute__((noinline, cold))

#include "references.h"
#include "members.h"
#include "table.h"
#include "entries.h"
#include "calls.h"
#include "objects.h"
#include "values.h"

#define ONLY_SOMETIMES (L_ONLY_CHANGEABLE | L_ONLY_IF_LENT | L_ONLY_IF_FILLING)

typedef struct {
    uint32_t site, flags;
} Target;

/* A constant of recorded code. `probe[values]` logs the values, and gives the first. Several values
 * come as a tuple. ../layout.py explains the members. */
typedef struct Probe {
    PyObject_VAR_HEAD
    /* The shortest function that can run this probe is chosen when the probe is made. */
    PyObject *(*run)(const struct Probe *, PyObject *given);
    Function *function;
    uint32_t site, then;
    uint8_t operation, depth, mode, ends_call;
    Target targets[];
} Probe;

static PyObject *probe_type, *reduced;
static const PyMethodDef *list_sort;

static inline Py_ssize_t count_of(const Probe *probe)
{
    return probe->ob_base.ob_size;
}

static inline PyObject *result_of(const Probe *probe, PyObject *given)
{
    return Py_NewRef(probe->operation == L_ENTER ? Py_None : count_of(probe) > 1 ? items_of(given)[0] : given);
}

ALWAYS_INLINE int is_wanted(uint32_t flags, PyObject *value, const Class *kind)
{
    if (flags & L_ONLY_IF_FILLING)
        return kind->is_filling;
    if ((flags & L_ONLY_IF_TABLE) == L_ONLY_IF_TABLE)
        return kind->shape == L_TABLE;
    if (kind->shape == L_TABLE)
        return flags & L_ONLY_CHANGEABLE || (flags & L_IF_LENT_OR_TABLE) == L_IF_LENT_OR_TABLE;
    if (flags & L_ONLY_CHANGEABLE)
        return kind->shape <= L_DEQUE ||
               (flags & L_IS_LENT && (kind->shape == L_TUPLE || kind->shape == L_TYPE || kind->shape == L_MODULE ||
                                      kind->shape == L_FUNCTION || kind->shape == L_C_FUNCTION));
    return kind->is_changeable && place_for(value)->is_lent;
}

/* Return what a callee is bound to, or NULL if it is no method. */
static inline PyObject *receiver_of(PyObject *callee, const Class *kind)
{
    if (kind->shape == L_BOUND_METHOD)
        return MEMBER(PyObject *, callee, method_self);
    int is_usual = Py_TYPE(callee) == &PyCFunction_Type;
    if (is_usual ? module_of(callee) != NULL : Py_SIZE(kind->slots) < 2)
        return NULL;
    PyObject *receiver = is_usual ? PyCFunction_GetSelf(callee) : borrowed(callee, names.self);
    return receiver ? receiver : Py_None;
}

/* Return the entry for a method's receiver. The receiver counts as lent, unless the method is
 * recorded or dbgtui knows what it does, as for all methods of built-in containers but `sort`. */
static Entry receiver_entry(Look *look, const Call *call, PyObject *method, uint32_t tag, PyObject *receiver,
                            int is_called)
{
    uint32_t site = L_RECEIVER, flags = L_IS_LENT;
    if (tag == L_METHOD && look->is_recorded) {
        site = L_SELF;
        flags = 0;
    } else if (tag == L_BUILTIN && is_called) {
        const Class *kind = class_of(look, Py_TYPE(receiver));
        int is_sort = Py_TYPE(method) == &PyCFunction_Type &&
                      MEMBER(PyMethodDef *, method, c_function_definition) == list_sort;
        if (kind && kind->shape >= L_LIST && kind->shape <= L_DEQUE && !is_sort)
            flags = L_WILL_CHANGE;
    }
    Encoded encoded = encode(look, receiver, flags, Py_REFCNT(receiver) - 1, 0);
    return (Entry){site << 8 | encoded.tag, call->number, encoded.payload};
}

/* Return the bit for a call's depth of nesting. A call too deep has none, so counts as
 * unrecorded. */
static inline uint8_t bit_of_nesting(uint32_t flags)
{
    uint32_t nesting = flags / L_NESTING % (L_DEEPEST_NESTING + 1);
    return nesting < L_DEEPEST_NESTING ? (uint8_t)(1 << nesting) : 0;
}

/* Log a value that is no scalar and gets no number. A method's receiver is logged too, if the method
 * is called, or is written in C and is lent. */
static void log_unnumbered(Look *look, Call *call, Target target, PyObject *value, const Class *kind)
{
    Encoded encoded = encode_unnumbered(look, value, kind, 0);
    Entry entries[2] = {{0}, {target.site << 8 | encoded.tag, call->number, encoded.payload}};
    int is_called = (target.flags & L_IS_CALLEE) != 0;
    int is_method = (is_called && encoded.tag == L_METHOD) ||
                    (target.flags & (L_IS_CALLEE | L_IS_LENT) && encoded.tag == L_BUILTIN);
    if (is_method && encoded.tag == L_METHOD && look->is_recorded)
        call->recorded_callees |= bit_of_nesting(target.flags);
    PyObject *receiver = is_method ? receiver_of(value, kind) : NULL;
    if (!receiver) {
        write_word(entries[1].word, call->number, encoded.payload);
        return;
    }
    entries[0] = receiver_entry(look, call, value, encoded.tag, receiver, is_called);
    write_entries(entries, 2);
}

ALWAYS_INLINE void log_object(Look *look, Call *call, Target target, PyObject *value, const Class *kind)
{
    uint32_t flags = target.flags;
    if (UNLIKELY(flags & L_IS_CONSTRUCTED) && !place_for(value)->is_constructed)
        call->constructed = value;
    int is_looked_at_again = (flags & L_ONLY_IF_TABLE) == L_ONLY_IF_LENT && known_at(value);
    Encoded encoded = encode_object(look, value, kind, flags, Py_REFCNT(value) - 1, 0);
    if (is_looked_at_again && place_for(value)->copied <= look->began)
        return; /* The object was too large to be copied again. */
    if (flags & L_IS_CALLEE && look->is_recorded)
        call->recorded_callees |= bit_of_nesting(flags);
    write_entry(target.site, L_OBJECT, call->number, encoded.payload);
}

static void log_cells(Call *call, uint32_t site, PyObject *function)
{
    PyObject *cells = borrowed(function, names.closure);
    for (Py_ssize_t index = 0; cells && index < Py_SIZE(cells); index++)
        write_entry(site, L_CELL, call->number, (uintptr_t)items_of(cells)[index]);
}

ALWAYS_INLINE void log_value(Look *look, Call *call, Target target, PyObject *value)
{
    if (target.flags & L_IS_CALLEE) {
        uint8_t bit = bit_of_nesting(target.flags), around = bit - 1;
        call->recorded_callees &= ~bit;
        if ((call->recorded_callees & around) == around)
            call->lending_began = values.clock;
    }
    if (target.flags & L_IS_LENT && call->recorded_callees & bit_of_nesting(target.flags))
        target.flags ^= L_IS_LENT | L_IS_PASSED;
    const Class *kind = is_scalar(value) ? NULL : class_of(look, Py_TYPE(value));
    if (target.flags & ONLY_SOMETIMES && !(kind && is_wanted(target.flags, value, kind)))
        return;
    if (!kind) {
        Encoded encoded = is_scalar(value) ? encode_scalar(look, value) : (Encoded){L_UNKNOWN, 0};
        write_entry(target.site, encoded.tag, call->number, encoded.payload);
    } else if (kind->shape >= L_EVERYDAY) {
        log_unnumbered(look, call, target, value, kind);
    } else {
        log_object(look, call, target, value, kind);
    }
}

/* Encode a recorded function that has been logged before, and return whether the callee is one. */
ALWAYS_INLINE int encode_known_callee(Call *call, Target target, PyObject *value, Encoded *encoded)
{
    if (!(target.flags & L_IS_CALLEE) || Py_TYPE(value) != function_type)
        return 0;
    Known *known = place_for(value);
    if (!known->is_recorded || !is_of_this_epoch(known) ||
        known->fingerprint != MEMBER(uintptr_t, value, function_code))
        return 0;
    call->looked = known->seen = ++values.clock;
    call->recorded_callees |= bit_of_nesting(target.flags);
    *encoded = (Encoded){L_OBJECT, known->number};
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

ALWAYS_INLINE void end_call(const Probe *probe, Call *call)
{
    call->is_running = 0;
    probe->function->only_call = NULL;
    calls.last = call->below;
    calls.open_count -= (call->mode & L_OPENS_RECORDING) != 0;
    Known *known = UNLIKELY(call->constructed) ? known_at(call->constructed) : NULL;
    if (known) {
        known->seen = ++values.clock;
        known->is_constructed = 0;
        known->is_handed = 1;
    }
}

/* Log a probe's values from `first` on, and finish it. Its call's `looked` is given as it was when
 * the probe began. */
NEVER_INLINE PyObject *log_in_full(const Probe *probe, Call *call, PyObject *given, int is_direct,
                                   Py_ssize_t first, uint64_t looked)
{
    if (UNLIKELY(!ring.is_on)) {
        *probe->function = (Function){.has_had_several = 1};
        return result_of(probe, given);
    }
    Look look = {.began = values.clock, .looked = looked, .lending_began = call->lending_began, .statement = probe->site};
    for (Py_ssize_t index = first; index < count_of(probe); index++) {
        Target target = probe->targets[index];
        PyObject *value = count_of(probe) > 1 ? items_of(given)[index] : given;
        if (!is_direct && target.flags & L_IS_ARGUMENT)
            target.flags ^= L_IS_ARGUMENT | L_LOOK_AGAIN;
        if (!(target.flags & (L_IS_SKIPPED | L_HOLDS_CELLS)))
            log_value(&look, call, target, value);
        else if (target.flags & L_HOLDS_CELLS)
            log_cells(call, target.site, value);
    }
    if (look.due)
        encode(&look, look.due, 0, 1, 0);
    if (values.clock != look.began)
        call->looked = values.clock;
    if (probe->then)
        write_word(probe->then, call->number, 0);
    if (probe->ends_call)
        end_call(probe, call);
    return pass_on_signal(&look) ? result_of(probe, given) : NULL;
}

/* Log a probe's `count` values, and finish it. The commonest values need no look at any object, and
 * are logged without preparing for one. */
ALWAYS_INLINE PyObject *log_values(const Probe *probe, Call *call, PyObject *given, int is_direct, Py_ssize_t count)
{
    uint64_t looked = call->looked;
    Entry *next = ring.next;
    if (UNLIKELY(next + count >= ring.end))
        return log_in_full(probe, call, given, is_direct, 0, looked);
    for (Py_ssize_t index = 0; index < count; index++) {
        const Target *target = &probe->targets[index];
        PyObject *value = count > 1 ? items_of(given)[index] : given;
        Encoded encoded;
        if (!encode_quickly(value, &encoded) && !encode_known_callee(call, *target, value, &encoded)) {
            ring.next = next;
            return log_in_full(probe, call, given, is_direct, index, looked);
        }
        if (!(target->flags & (ONLY_SOMETIMES | L_IS_SKIPPED)))
            put_entry(next++, target->site << 8 | encoded.tag, call->number, encoded.payload);
    }
    if (probe->then)
        put_entry(next++, probe->then, call->number, 0);
    advance_to(next);
    if (probe->ends_call)
        end_call(probe, call);
    return result_of(probe, given);
}

ALWAYS_INLINE void begin(Call *call, const Probe *probe, uint32_t number, const void *code, Caller caller)
{
    *call = (Call){.number = number, .is_running = 1, .mode = probe->mode, .code = code, .looked = values.clock,
                   .frame = call->frame, .below = caller.call ? caller.call : &no_call};
    write_entry(probe->site, caller.is_direct ? L_DIRECT : L_INDIRECT, number, link_to(call, caller.call));
}

COLD void log_serving(uint32_t call)
{
    PyObject *current = PyObject_CallFunctionObjArgs(calls.current_request, NULL);
    long request = current ? PyLong_AsLong(current) : 0;
    Py_XDECREF(current);
    PyErr_Clear();
    if (request > 0)
        write_entry(L_SERVING, L_INT, 0, (uint64_t)request | (uint64_t)call << 32);
}

/* Log the start of a call, and return the call, or NULL if it is not to be recorded. */
ALWAYS_INLINE Call *log_start(const Probe *probe, PyObject *frame, int *is_direct)
{
    Call *call = record_for(frame);
    if (!call)
        return NULL;
    uint32_t unstarted_number = call->unstarted_number;
    call->number = call->unstarted_number = call->is_running = 0;
    int opens = (probe->mode & L_OPENS_RECORDING) != 0, is_shut = calls.is_gated && !calls.open_count;
    if (UNLIKELY(is_shut) && !opens) {
        PyObject *below = borrowed_by(&back_of_frame, frame);
        if (!below || !call_at(below))
            return NULL;
    }
    Caller caller = caller_of(frame);
    if (caller.is_debugger)
        return NULL;
    if (UNLIKELY(is_shut) && opens) {
        forget_objects();
        write_entry(L_GAP, L_MARK, 0, 0);
    }
    calls.open_count += opens;
    const void *code = probe->mode ? borrowed(frame, names.f_code) : NULL;
    int is_paired = probe->mode & L_SUSPENDS && unstarted_number && call->unstarted_code == code;
    uint32_t number = is_paired ? unstarted_number : new_call_number();
    if (UNLIKELY(!caller.is_direct && calls.current_request))
        log_serving(number);
    begin(call, probe, number, code, caller);
    *is_direct = caller.is_direct || is_paired;
    return calls.last = call;
}

static PyObject *run_enter(const Probe *probe, PyObject *given)
{
    PyObject *frame = ring.is_on ? (PyObject *)PyEval_GetFrame() : NULL;
    int is_direct;
    Call *call = frame ? log_start(probe, frame, &is_direct) : NULL;
    Function *function = probe->function;
    function->has_had_several |= !call || function->only_call;
    function->only_call = function->has_had_several ? NULL : call;
    return call ? log_values(probe, call, given, is_direct, count_of(probe)) : Py_NewRef(Py_None);
}

/* Log the start of a generator expression's call, which has no statement to do that itself. */
static void log_generate(Look *look, const Probe *probe, Call *maker, PyObject *generator)
{
    Class *kind = class_of(look, Py_TYPE(generator));
    PyObject *frame = kind ? borrowed(generator, items_of(kind->slots)[0]) : NULL;
    Call *call = frame ? record_for(frame) : NULL;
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

/* Log the line at which the exception that is being handled came up in a frame. */
static void log_raising_line(const Call *call, PyObject *frame)
{
    PyObject *kind, *error, *traceback;
    PyErr_GetExcInfo(&kind, &error, &traceback);
    int is_own = traceback && borrowed(traceback, names.tb_frame) == frame;
    PyObject *number = is_own ? PyObject_GetAttr(traceback, names.tb_lineno) : NULL;
    long line = number && PyLong_CheckExact(number) ? PyLong_AsLong(number) : 0;
    PyErr_Clear();
    if (line > 0)
        write_entry(L_RAISED_AT, L_INT, call->number, (uint64_t)line);
    Py_XDECREF(number);
    Py_XDECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

/* Log the exception that leaves a call, or the class of one that it catches. */
static void log_exception(Look *look, Call *call, uint32_t site)
{
    PyObject *kind, *error, *traceback;
    PyErr_GetExcInfo(&kind, &error, &traceback);
    look->began = look->looked = values.clock;
    Encoded encoded = encode(look, !error ? Py_None : site == L_CAUGHT ? kind : error, 0, 1, 0);
    write_entry(site, encoded.tag, call->number, encoded.payload);
    /* The program's own exception is on its way, and an overflow of ours must not replace it. */
    if (look->signalled && PyErr_GivenExceptionMatches(look->signalled, PyExc_RecursionError))
        Py_CLEAR(look->signalled);
    Py_XDECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

static inline PyObject *frame_of(const Probe *probe)
{
    PyObject *frame = ring.is_on ? (PyObject *)PyEval_GetFrame() : NULL;
    for (int depth = probe->depth; UNLIKELY(depth) && frame; depth--)
        frame = borrowed_by(&back_of_frame, frame);
    return frame;
}

/* Run one of the operations that only generators, coroutines and exceptions need. */
static PyObject *run_rarer(const Probe *probe, PyObject *given)
{
    PyObject *frame = frame_of(probe);
    Call *call = frame ? running_call(frame) : NULL;
    if (!call)
        return result_of(probe, given);
    Look look = {0};
    if (probe->operation == L_GO_ON)
        log_go_on(frame);
    else if (probe->operation == L_GENERATE)
        log_generate(&look, probe, call, given);
    else
        log_raising_line(call, frame);
    if (probe->operation == L_RAISE || probe->operation == L_CATCH)
        log_exception(&look, call, probe->operation == L_RAISE ? L_UNWIND : L_CAUGHT);
    PyObject *result = log_values(probe, call, given, 1, count_of(probe));
    if (!pass_on_signal(&look))
        Py_CLEAR(result);
    return result;
}

NEVER_INLINE PyObject *run_by_frame(const Probe *probe, PyObject *given)
{
    PyObject *frame = frame_of(probe);
    Call *call = frame ? running_call(frame) : NULL;
    /* A call that began before --record-in's function goes on unrecorded while that one waits. */
    if (!call && calls.open_count && probe->operation == L_VALUES && ring.next != calls.after_gap) {
        write_entry(L_GAP, L_MARK, 0, 0);
        calls.after_gap = ring.next;
    }
    return call ? log_values(probe, call, given, 1, count_of(probe)) : result_of(probe, given);
}

/* The three functions below differ only in what the compiler knows of the count. */
ALWAYS_INLINE PyObject *run_values(const Probe *probe, PyObject *given, Py_ssize_t count)
{
    Call *call = probe->function->only_call;
    return UNLIKELY(!call) ? run_by_frame(probe, given) : log_values(probe, call, given, 1, count);
}

static PyObject *run_without_values(const Probe *probe, PyObject *given)
{
    return run_values(probe, given, 0);
}

static PyObject *run_one_value(const Probe *probe, PyObject *given)
{
    return run_values(probe, given, 1);
}

static PyObject *run_several_values(const Probe *probe, PyObject *given)
{
    return run_values(probe, given, count_of(probe));
}

static PyObject *probe_subscript(PyObject *self, PyObject *given)
{
    return ((Probe *)self)->run((Probe *)self, given);
}

static PyObject *probe_reduce(PyObject *self, PyObject *unused)
{
    const Probe *probe = (Probe *)self;
    return Py_NewRef(items_of(reduced)[probe->operation == L_ENTER ? 0 : 1 + (count_of(probe) > 1)]);
}

static PyObject *probe_function_site(PyObject *self, void *unused)
{
    const Probe *probe = (Probe *)self;
    return PyLong_FromLong(probe->operation == L_ENTER ? (long)probe->site : 0);
}

/* Make a probe from its description, whose sites count from `first`. */
static Probe *new_probe(uint32_t first, const uint32_t *described)
{
    uint32_t operation = described[L_OPERATION], count = described[L_VALUE_COUNT];
    Function *function = table_get(&calls.functions, (void *)(uintptr_t)(first + described[L_FUNCTION_SITE]));
    Probe *probe = function ? PyObject_NewVar(Probe, (PyTypeObject *)probe_type, count) : NULL;
    if (!probe)
        return (Probe *)PyErr_NoMemory();
    probe->run = operation == L_ENTER    ? run_enter
                 : operation >= L_RAISE ? run_rarer
                 : operation == L_END   ? run_by_frame /* In a `finally`, it may run after its call's end. */
                 : count == 0           ? run_without_values
                 : count == 1           ? run_one_value
                                        : run_several_values;
    probe->function = function;
    probe->site = first + described[L_SITE];
    probe->operation = (uint8_t)operation;
    probe->depth = (uint8_t)described[L_DEPTH];
    probe->mode = (uint8_t)described[L_MODE];
    probe->ends_call = operation >= L_RETURN && operation <= L_RAISE;
    probe->then = probe->ends_call ? L_LEAVE << 8 | L_MARK : described[L_THEN] ? (first << 8) + described[L_THEN] : 0;
    const uint32_t *targets = described + L_FIRST_TARGET;
    for (uint32_t index = 0; index < count; index++)
        probe->targets[index] = (Target){first + targets[2 * index], targets[2 * index + 1]};
    return probe;
}

/* Make a file's probes. `opening` has the indexes of those whose calls open the recording. */
static PyObject *new_probes(PyObject *module, PyObject *arguments)
{
    unsigned int first;
    PyObject *description, *opening, *probes;
    if (!PyArg_ParseTuple(arguments, "ISO!", &first, &description, &PyList_Type, &opening) || !(probes = PyList_New(0)))
        return NULL;
    const uint32_t *described = (const uint32_t *)PyBytes_AsString(description);
    const uint32_t *end = described + (size_t)PyBytes_Size(description) / sizeof *described;
    for (; probes && described < end; described += L_FIRST_TARGET + 2 * described[L_VALUE_COUNT]) {
        PyObject *probe = (PyObject *)new_probe(first, described);
        if (!probe || PyList_Append(probes, probe))
            Py_CLEAR(probes);
        Py_XDECREF(probe);
    }
    for (Py_ssize_t index = 0; probes && index < Py_SIZE(opening); index++)
        ((Probe *)PyList_GetItem(probes, PyLong_AsSsize_t(PyList_GetItem(opening, index))))->mode |= L_OPENS_RECORDING;
    return probes;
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
    if (!PyArg_ParseTuple(arguments, "pO!OO!O!(OOOOOOp)", &calls.is_gated, &PyTuple_Type,
                          &calls.debuggers_globals, &calls.rerun_globals, &PyTuple_Type, &reduced,
                          &PyDict_Type, &values.environment,
                          &values.describe_class, &values.label_of, &values.is_our_bug,
                          &back_of_frame.descriptor, &globals_of_frame.descriptor, &sort,
                          &values.is_overflow_fatal))
        return NULL;
    set_getter(&back_of_frame, "f_back");
    set_getter(&globals_of_frame, "f_globals");
    list_sort = MEMBER(PyMethodDef *, sort, c_function_definition);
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
    forget_objects();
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
        {"new_probes", new_probes, METH_VARARGS},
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
    learn_immortal_bit();
    forget_objects();
    names.f_code = PyUnicode_InternFromString("f_code");
    names.dict = PyUnicode_InternFromString("__dict__");
    names.self = PyUnicode_InternFromString("__self__");
    names.closure = PyUnicode_InternFromString("__closure__");
    names.tb_frame = PyUnicode_InternFromString("tb_frame");
    names.tb_lineno = PyUnicode_InternFromString("tb_lineno");
    probe_type = PyErr_Occurred() ? NULL : PyType_FromSpec(&probe_spec);
    PyObject *module = probe_type ? PyModule_Create(&definition) : NULL;
    PyObject *sample = module ? PyObject_GetAttrString(module, definition.m_methods->ml_name) : NULL;
    if (sample && !learn_members(module, sample, definition.m_methods))
        PyErr_SetString(PyExc_ImportError, "this Python lays its objects out in a new way");
    Py_XDECREF(sample);
    if (PyErr_Occurred() || PyModule_AddIntConstant(module, "PACKS_VALUES", 0))
        Py_CLEAR(module);
    return module;
}
