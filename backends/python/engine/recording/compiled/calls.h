/* Finding the recorded call that runs in a frame, and the one that has led to it.
 *
 * Each call of a recorded function gets a number, which its entries have as their subject. A call
 * is found by its frame's address, since holding the frame would keep the program's values alive.
 * Its caller is the nearest recorded call on the stack, and is direct if no other frame stands
 * between. */

typedef struct Call {
    /* A call that has ended keeps its number, since a traceback may keep its frame. */
    uint32_t number, caller, thread, unstarted_number;
    uint8_t is_running, mode;
    /* Each depth of nested calls has a bit, which is set while its callee is recorded. */
    uint8_t recorded_callees;
    /* The code's address tells this call's frame from a later frame at the same address. */
    const void *code, *unstarted_code, *constructed;
    /* The clock had this value when the call last saw an object. */
    uint64_t looked;
    /* The clock had this value at the callee of the outermost unrecorded call under way. */
    uint64_t lending_began;
    const PyObject *frame;
    /* The next probe after the call's end is most likely in this frame's call. */
    struct Call *below;
} Call;

static Call no_call;

/* While a function has never had two calls at once, its probes need no frame to find their call. */
typedef struct {
    Call *only_call;
    int has_had_several;
} Function;

static struct {
    Table by_frame, functions;
    uint32_t count;
    int is_gated;
    /* `open_count` counts the running calls of the functions that --record-in names. */
    long open_count;
    /* The last gap was logged just before this place in the ring. */
    const Entry *after_gap;
    PyObject *debuggers_globals, *rerun_globals;
    /* Once the program serves requests, this gives the number of the current one. */
    PyObject *current_request;
    Call *last;
} calls = {.by_frame = {.record_size = sizeof(Call)}, .functions = {.record_size = sizeof(Function)}, .last = &no_call};

/* Calls and objects are numbered from 1, and start again where the numbers run out. */
static inline uint32_t next_number(uint32_t last)
{
    return last == L_IS_OBJECT - 1 ? 1 : last + 1;
}

static inline uint32_t new_call_number(void)
{
    return calls.count = next_number(calls.count);
}

/* Return an attribute that its owner keeps alive, or NULL for None. */
static inline PyObject *borrowed(PyObject *owner, PyObject *name)
{
    PyObject *value = PyObject_GetAttr(owner, name);
    if (!value) {
        PyErr_Clear();
        return NULL;
    }
    Py_DECREF(value);
    return value == Py_None ? NULL : value;
}

/* A getter reads an attribute that every call needs through its descriptor, which saves a
 * look-up. */
typedef struct {
    PyObject *descriptor, *name;
    descrgetfunc get;
} Getter;

static Getter back_of_frame, globals_of_frame;

static inline PyObject *borrowed_by(const Getter *getter, PyObject *owner)
{
    if (!getter->get)
        return borrowed(owner, getter->name);
    PyObject *value = getter->get(getter->descriptor, owner, NULL);
    if (!value) {
        PyErr_Clear();
        return NULL;
    }
    Py_DECREF(value);
    return value == Py_None ? NULL : value;
}

/* Return the record for a frame's address, or NULL if memory has run out. */
static inline Call *record_for(PyObject *frame)
{
    Call *call = table_get(&calls.by_frame, frame);
    if (call)
        call->frame = frame;
    return call;
}

ALWAYS_INLINE Call *running_call(PyObject *frame)
{
    Call *call = calls.last;
    if (UNLIKELY(call->frame != frame)) {
        if (!(call = table_find(&calls.by_frame, frame)))
            return NULL;
        calls.last = call;
    }
    return call->is_running ? call : NULL;
}

/* Return the call that runs in a frame. A lambda that fails never logs its end, so its code is
 * compared too, in case another frame has taken its address. */
static inline Call *call_at(PyObject *frame)
{
    Call *call = running_call(frame);
    if (call && call->mode & L_IS_UNGUARDED && call->code != borrowed(frame, names.f_code))
        return NULL;
    return call;
}

typedef struct {
    Call *call;
    PyObject *frame;
    int is_direct, is_debugger;
} Caller;

ALWAYS_INLINE Caller caller_of(PyObject *frame)
{
    for (int is_direct = 1; (frame = borrowed_by(&back_of_frame, frame)); is_direct = 0) {
        Call *call = call_at(frame);
        if (call)
            return (Caller){call, frame, is_direct, 0};
        PyObject *globals = borrowed_by(&globals_of_frame, frame);
        if (globals == calls.rerun_globals)
            break;
        for (Py_ssize_t index = Py_SIZE(calls.debuggers_globals); index--;)
            if (globals == items_of(calls.debuggers_globals)[index])
                return (Caller){.is_debugger = 1};
    }
    return (Caller){0};
}

static inline uint64_t link_of(const Call *call)
{
    return call->caller | (uint64_t)call->thread << 32;
}

/* Return the payload that names a call's caller and thread. */
static inline uint64_t link_to(Call *call, const Call *caller)
{
    call->caller = caller ? caller->number : 0;
    call->thread = caller ? caller->thread : PyThread_get_thread_native_id() & 0x7FFFFFFF;
    return link_of(call);
}
