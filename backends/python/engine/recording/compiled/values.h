/* Turning a value into a tag and a payload, and deciding when an object is new or is copied.
 *
 * A number or a text is logged as it is. An object is logged as a number of its own, and its
 * contents are logged separately, as a copy. The first copy is called its birth. Another is needed
 * mainly when unrecorded code may have changed the object. No object is kept alive, so whether an
 * address still has the same object is decided from its class, a fingerprint, its reference count
 * and the rewriter's flags. ../twin/values.py explains the words: holder, lent, passed, handed on,
 * clock and credit. */

typedef struct {
    uint32_t number;
    int shape, has_dict, is_filling, is_changeable, is_heap_type;
    /* The other pointers are borrowed from `described`, which `describe_class` has returned. */
    PyObject *described, *reference, *read, *measure, *slots;
} Class;

/* What is remembered of the object that was last seen at an address. */
typedef struct {
    /* `lent_in` is the site of the statement that last lent the object. */
    uint32_t number, kind, epoch, era, lent_in;
    /* `summary` is the place of a table's last summary among the texts. */
    uint64_t fingerprint, seen, copied, summary;
    /* The length is -1 while a change is expected. */
    int32_t holders, length, changes;
    uint8_t is_lent : 1, is_passed : 1, is_handed : 1, is_constructed : 1, is_uncopied : 1, is_recorded : 1;
} Known;

/* A look is the state of one run of a probe. */
typedef struct {
    /* The clock had these values when the probe began, and when its call last saw an object. */
    uint64_t began, looked;
    uint32_t statement;
    /* The flag is set if the object that was encoded last is a recorded function. */
    int is_recorded;
    /* A signal's handler has raised this exception meanwhile, and the program is to get it. */
    PyObject *signalled;
    /* This container has just been changed, and is to be copied once the change is logged. */
    PyObject *due;
} Look;

typedef struct {
    uint32_t tag;
    uint64_t payload;
} Encoded;

#define HOLDERS_OF_A_PASSED_ITEM 3
#define RECENT_CLASSES 251
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))

static struct {
    Table classes, objects;
    uint32_t class_count, object_count;
    /* What was known in an earlier era is forgotten. */
    uint32_t era;
    /* The clock counts how many times objects have been seen. */
    uint64_t clock;
    Py_ssize_t birth_credit, copy_credit;
    /* Before Python 3.10, a program that recurses on after a RecursionError is aborted. */
    int is_overflow_fatal;
    PyObject *describe_class, *label_of, *is_our_bug;
} values = {.classes = {.record_size = sizeof(Class)}, .objects = {.record_size = sizeof(Known)}};

static Encoded encode(Look *look, PyObject *value, uint32_t flags, Py_ssize_t holders, int depth);

/* Clear the exception, and keep it for the program if it is no fault of ours. */
static Encoded fail(Look *look)
{
    PyObject *kind, *error, *traceback;
    PyErr_Fetch(&kind, &error, &traceback);
    int is_overflow = kind && PyErr_GivenExceptionMatches(kind, PyExc_RecursionError);
    if ((is_overflow ? values.is_overflow_fatal : traceback != NULL) && !look->signalled) {
        PyErr_NormalizeException(&kind, &error, &traceback);
        PyException_SetTraceback(error, traceback ? traceback : Py_None);
        int is_ours = !is_overflow && PyErr_GivenExceptionMatches(kind, PyExc_Exception);
        if (is_ours) {
            PyObject *answer = PyObject_CallFunctionObjArgs(values.is_our_bug, error, NULL);
            is_ours = answer != Py_False;
            Py_XDECREF(answer);
            PyErr_Clear();
        }
        look->signalled = is_ours ? NULL : Py_NewRef(error);
    }
    Py_XDECREF(kind);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return (Encoded){L_UNKNOWN, 0};
}

static PyObject *item_or_null(PyObject *tuple, Py_ssize_t index)
{
    PyObject *item = PyTuple_GetItem(tuple, index);
    return item == Py_None ? NULL : item;
}

static Class *describe(Look *look, PyObject *type)
{
    PyObject *described = PyObject_CallFunctionObjArgs(values.describe_class, type, NULL);
    Class *kind = described ? table_get(&values.classes, type) : NULL;
    if (!kind) {
        Py_XDECREF(described);
        fail(look);
        return NULL;
    }
    if (kind->described && PyWeakref_GetObject(kind->reference) == type) {
        Py_DECREF(described); /* Another thread has described the class meanwhile. */
        return kind;
    }
    PyObject *earlier = kind->described;
    int shape = (int)PyLong_AsLong(PyTuple_GetItem(described, 1));
    *kind = (Class){
        .number = ++values.class_count,
        .shape = shape,
        .is_changeable = shape >= L_INSTANCE && shape <= L_DEQUE,
        .is_heap_type = (PyType_GetFlags((PyTypeObject *)type) & Py_TPFLAGS_HEAPTYPE) != 0,
        .described = described,
        .reference = PyTuple_GetItem(described, 0),
        .read = item_or_null(described, 2),
        .measure = item_or_null(described, 3),
        .slots = PyTuple_GetItem(described, 4),
        .has_dict = PyTuple_GetItem(described, 5) == Py_True,
        .is_filling = PyTuple_GetItem(described, 6) == Py_True,
    };
    Py_XDECREF(earlier);
    return kind;
}

static inline Class *class_of(Look *look, void *type)
{
    static struct {
        void *type;
        Class *kind;
    } recent[RECENT_CLASSES], *last;
    last = &recent[((uintptr_t)type >> 5) % RECENT_CLASSES];
    if (last->type != type || !last->kind) {
        last->type = type;
        last->kind = table_find(&values.classes, type);
    }
    Class *kind = last->kind;
    if (kind && (!kind->is_heap_type || PyWeakref_GetObject(kind->reference) == type))
        return kind;
    return describe(look, type);
}

static inline Known *known_at(const void *address)
{
    Known *known = table_find(&values.objects, address);
    return known && known->era == values.era ? known : NULL;
}

static Py_ssize_t length_of(Look *look, PyObject *value, const Class *kind)
{
    if (!kind->measure)
        return 0;
    if (kind->shape == L_LIST || kind->shape == L_TUPLE)
        return Py_SIZE(value);
    if (kind->shape != L_DEQUE)
        return kind->shape == L_DICT ? PyDict_Size(value) : PySet_Size(value);
    PyObject *length = PyObject_CallFunctionObjArgs(kind->measure, value, NULL);
    Py_ssize_t count = length ? PyLong_AsSsize_t(length) : (fail(look), 0);
    Py_XDECREF(length);
    return count;
}

/* An object's contents are held here while they are encoded, since encoding may run Python code
 * that changes the object. */
typedef struct {
    PyObject **items;
    Py_ssize_t count, capacity;
} Held;

static void hold(Held *held, PyObject *item)
{
    if (held->count == held->capacity) {
        Py_ssize_t capacity = held->capacity ? held->capacity * 4 : 32;
        PyObject **items = realloc(held->items, (size_t)capacity * sizeof *items);
        if (!items) {
            stop_writing();
            return;
        }
        held->items = items;
        held->capacity = capacity;
    }
    held->items[held->count++] = Py_NewRef(item);
}

static void release(Held *held, Py_ssize_t keep)
{
    while (held->count > keep)
        Py_DECREF(held->items[--held->count]);
    if (!keep) {
        free(held->items);
        *held = (Held){0};
    }
}

static void hold_pairs(Held *held, PyObject *dict, Py_ssize_t most)
{
    PyObject *key, *item;
    for (Py_ssize_t place = 0; most-- && PyDict_Next(dict, &place, &key, &item);) {
        hold(held, key);
        hold(held, item);
    }
}

static void hold_items(Held *held, PyObject *value, const Class *kind, Py_ssize_t most)
{
    if (kind->shape == L_DICT) {
        hold_pairs(held, value, most);
    } else if (kind->shape == L_LIST || kind->shape == L_TUPLE) {
        int is_list = kind->shape == L_LIST;
        for (Py_ssize_t index = 0; index < MIN_OF(Py_SIZE(value), most); index++)
            hold(held, is_list ? PyList_GetItem(value, index) : PyTuple_GetItem(value, index));
    } else if (kind->read) {
        PyObject *all = PyObject_CallFunctionObjArgs(kind->read, value, NULL);
        PyObject *iterator = all ? PyObject_GetIter(all) : NULL, *item;
        while (iterator && most-- && (item = PyIter_Next(iterator))) {
            hold(held, item);
            Py_DECREF(item);
        }
        Py_XDECREF(iterator);
        Py_XDECREF(all);
        PyErr_Clear();
    }
}

/* Hold an object's fields, as names and values in turn. One pair more than a copy takes shows that
 * the copy is cut. */
static void hold_fields(Held *held, PyObject *value, const Class *kind)
{
    for (Py_ssize_t index = 0; index < Py_SIZE(kind->slots); index++) {
        PyObject *name = PyTuple_GetItem(kind->slots, index);
        PyObject *field = PyObject_GenericGetAttr(value, name);
        if (field) {
            hold(held, name);
            hold(held, field);
            Py_DECREF(field);
        }
        PyErr_Clear();
    }
    PyObject *dict = kind->has_dict ? PyObject_GenericGetAttr(value, names.dict) : NULL;
    if (dict && PyDict_Check(dict))
        hold_pairs(held, dict, L_MOST_FIELDS + 1);
    Py_XDECREF(dict);
    PyErr_Clear();
}

static inline uint64_t with_item(uint64_t fingerprint, PyObject *item)
{
    int is_hashed = PyUnicode_CheckExact(item) || PyLong_CheckExact(item) || PyFloat_CheckExact(item);
    uint64_t mark = is_hashed ? (uint64_t)PyObject_Hash(item) : (uintptr_t)item;
    return (fingerprint ^ mark ^ fingerprint >> 29) * 0x9E3779B97F4A7C15u + 1;
}

/* Return a number that tells an unchangeable object from an earlier one at its address. */
static inline uint64_t fingerprint_of(Look *look, PyObject *value, const Class *kind, Py_ssize_t length)
{
    uint64_t fingerprint = (uint64_t)length;
    if (kind->shape < L_TUPLE || kind->shape > L_FUNCTION)
        return 0;
    if (kind->shape == L_FUNCTION)
        return (uintptr_t)borrowed_by(&code_of_function, value);
    if (kind->shape == L_TYPE) {
        Class *itself = class_of(look, value);
        return itself ? itself->number : 0;
    }
    if (kind->shape == L_TUPLE) {
        for (Py_ssize_t index = 0; index < MIN_OF(length, L_FINGERPRINTED_ITEMS); index++)
            fingerprint = with_item(fingerprint, PyTuple_GetItem(value, index));
        return fingerprint;
    }
    Held held = {0};
    hold_items(&held, value, kind, L_FINGERPRINTED_ITEMS);
    for (Py_ssize_t index = 0; index < held.count; index++)
        fingerprint = with_item(fingerprint, held.items[index]);
    release(&held, 0);
    return fingerprint;
}

/* Tell whether recorded code has returned or yielded an object since this call last looked. */
static inline int is_handed_on(const Look *look, const Known *known, uint32_t flags)
{
    return known->is_handed && (known->seen > look->looked || flags & L_IS_AWAITED);
}

static inline int is_new(Look *look, PyObject *value, const Class *kind, const Known *known,
                         uint32_t flags, int is_shared, int depth)
{
    if (flags & L_IS_NEW)
        return 1;
    if (flags & L_IS_CONSTRUCTED) {
        if (known->is_constructed || !kind->is_changeable)
            return 0;
        Held fields = {0};
        hold_fields(&fields, value, kind);
        int is_empty = !fields.count;
        release(&fields, 0);
        return flags & L_IS_FINISHED || is_empty;
    }
    if (!(flags & L_MAY_BE_NEW) || is_shared || flags & L_MAY_OUTLIVE)
        return 0;
    if (depth && known->is_lent && known->lent_in == look->statement)
        return 0; /* The object was made for this very call, whose result may be its only holder. */
    return !is_handed_on(look, known, flags);
}

static inline int is_too_deep(const Class *kind, Py_ssize_t credit, int depth)
{
    int deepest = kind->shape == L_INSTANCE ? L_DEEPEST_INSTANCE : L_DEEPEST_CONTAINER;
    return depth >= deepest || (depth > 1 && credit <= 0);
}

static inline int has_changed_often(const Class *kind, const Known *known, Py_ssize_t length)
{
    return kind->measure && known->changes > L_CHANGES_PER_COPY && known->changes > length &&
           length <= L_MOST_ITEMS;
}

static inline int needs_copy(Look *look, const Class *kind, const Known *known, uint32_t flags,
                             Py_ssize_t holders, Py_ssize_t length, int depth)
{
    int is_due;
    if (flags & L_HAS_CHANGED)
        return 0;
    if (!depth && has_changed_often(kind, known, length))
        return 1;
    if (!depth && (known->is_uncopied || known->epoch != ring.epoch))
        return 1;
    if (!kind->is_changeable)
        return known->epoch != ring.epoch;
    if (is_too_deep(kind, values.copy_credit, depth))
        return 0;
    if (flags & L_IS_ARGUMENT)
        is_due = !known->is_lent && !known->is_passed && holders < HOLDERS_OF_A_PASSED_ITEM;
    else if (flags & L_MAY_BE_NEW && !is_handed_on(look, known, flags))
        is_due = known->is_lent || holders <= flags / L_HOLDER || flags & L_IS_FOREIGN;
    else
        is_due = known->is_lent || flags & L_LOOK_AGAIN;
    is_due |= known->length >= 0 && known->length != length && !kind->is_filling;
    int is_affordable = length < values.copy_credit || (length <= L_SURE_ITEMS && !depth);
    return is_due && is_affordable && length <= L_MOST_ITEMS;
}

static uint32_t flags_of_items(uint32_t flags, int is_birth)
{
    if (!is_birth)
        return L_LOOK_AGAIN;
    if (flags & L_IS_NEW || !(flags & L_MAY_BE_NEW))
        return flags & (L_IS_RESULT | (flags & L_IS_NEW ? L_IS_LENT : 0));
    if (flags & L_HAS_NEW_TUPLES)
        return L_MAY_BE_NEW | L_ITEMS_MAY_OUTLIVE | L_HOLDER;
    if (flags & L_ITEMS_MAY_OUTLIVE)
        return L_MAY_BE_NEW | L_MAY_OUTLIVE | L_HOLDER;
    return L_MAY_BE_NEW | L_HOLDER | (flags & L_IS_FOREIGN);
}

/* Encode a text and release the reference to it. The text is NULL if making it has failed. */
static Encoded encode_text(Look *look, uint32_t tag, PyObject *text, Py_ssize_t longest)
{
    int is_text = text && PyUnicode_CheckExact(text);
    int64_t place = is_text ? place_of(text, PyUnicode_GetLength(text), longest) : -1;
    Py_XDECREF(text);
    return place < 0 ? fail(look) : (Encoded){tag, (uint64_t)place};
}

/* Return the number of a generator's call, which is given before it starts so that the two pair
 * up. */
static uint32_t call_of_generator(PyObject *generator, const Class *kind)
{
    PyObject *frame = borrowed(generator, PyTuple_GetItem(kind->slots, 0));
    Call *call = frame ? call_at(frame) : NULL;
    if (call)
        return call->number;
    if (!frame || !(call = table_get(&calls.by_frame, frame)))
        return 0;
    call->unstarted_code = borrowed(frame, names.f_code);
    return call->unstarted_number = new_call_number();
}

static Encoded encode_label(Look *look, PyObject *value, const Class *kind, Known *known)
{
    if (kind->shape == L_TABLE)
        return (Encoded){known->summary ? L_TEXT : L_UNKNOWN, known->summary};
    if (kind->shape == L_GENERATOR)
        return (Encoded){L_INT, call_of_generator(value, kind)};
    PyObject *label = PyObject_CallFunctionObjArgs(values.label_of, value, NULL);
    known->is_recorded = label && PyLong_CheckExact(label);
    if (!known->is_recorded)
        return encode_text(look, L_TEXT, label, PY_SSIZE_T_MAX);
    Encoded site = {L_INT, (uint64_t)PyLong_AsLong(label)};
    Py_DECREF(label);
    return site;
}

/* Log an object's class, items and fields. Any objects among them are copied first. */
static void copy(Look *look, PyObject *value, const Class *kind, Known *known, uint32_t word,
                 Py_ssize_t length, uint32_t flags, int depth)
{
    int is_birth = word >> 8 == L_BIRTH;
    uint32_t subject = known->number | L_IS_OBJECT;
    known->copied = values.clock;
    known->epoch = ring.epoch;
    known->is_lent = 0;
    Py_ssize_t *credit = is_birth ? &values.birth_credit : &values.copy_credit;
    int has_contents = kind->shape >= L_INSTANCE && kind->shape <= L_EXCEPTION;
    known->is_uncopied = has_contents && is_too_deep(kind, *credit, depth);
    Py_ssize_t most = *credit < L_SURE_ITEMS ? L_SURE_ITEMS : MIN_OF(*credit, L_MOST_ITEMS);
    most = known->is_uncopied ? 0 : most;
    most = has_changed_often(kind, known, length) ? length : most;
    known->changes = 0;
    Held held = {0};
    hold_items(&held, value, kind, has_contents ? most : L_MOST_ITEMS);
    Py_ssize_t item_count = held.count;
    if (has_contents && !known->is_uncopied)
        hold_fields(&held, value, kind);
    if (known->is_uncopied || length > most || held.count - item_count > 2 * L_MOST_FIELDS)
        word |= L_IS_CUT;
    release(&held, item_count + 2 * L_MOST_FIELDS);
    *credit -= held.count + (is_birth ? 0 : 2);
    Entry *entries = malloc((size_t)(held.count + 3) * sizeof(Entry)), *next = entries;
    if (!entries) {
        stop_writing();
    } else {
        Encoded part = encode(look, (PyObject *)Py_TYPE(value), 0, 1, depth + 1);
        *++next = (Entry){L_CLASS << 8 | part.tag, subject, part.payload};
        if (kind->shape >= L_TYPE) {
            part = encode_label(look, value, kind, known);
            *++next = (Entry){L_LABEL << 8 | part.tag, subject, part.payload};
        }
        uint32_t inherited = has_contents ? flags_of_items(flags, is_birth) : 0;
        for (Py_ssize_t index = 0; index < held.count; index++) {
            uint32_t site = index < item_count ? L_ITEM : L_FIELD;
            PyObject *item = held.items[index];
            part = encode(look, item, inherited, Py_REFCNT(item) - 1, depth + 1);
            *++next = (Entry){site << 8 | part.tag, subject, part.payload};
        }
        *entries = (Entry){word, subject, (uint64_t)length | (uint64_t)(next - entries) << 32};
        write_entries(entries, (size_t)(next - entries) + 1);
    }
    free(entries);
    release(&held, 0);
}

/* Return the place of a table's summary, which is the old one if time is short. */
static uint64_t summary_of(Look *look, PyObject *value, const Class *kind, uint64_t old, int is_due)
{
    PyObject *text = PyObject_CallFunction(PyTuple_GetItem(kind->slots, 0), "OIi", value, look->statement, is_due);
    if (text != Py_None)
        return encode_text(look, L_TEXT, text, PY_SSIZE_T_MAX).payload;
    Py_DECREF(text);
    return old;
}

static Encoded encode_object(Look *look, PyObject *value, const Class *kind, uint32_t flags,
                             Py_ssize_t holders, int depth)
{
    values.clock++;
    if (!depth && kind->shape != L_FUNCTION) {
        values.birth_credit = MIN_OF(values.birth_credit + 4, L_MOST_CREDIT);
        values.copy_credit = MIN_OF(values.copy_credit + 1, L_MOST_CREDIT);
    }
    Py_ssize_t length = length_of(look, value, kind);
    length = MIN_OF(length, 0x7FFFFFFF);
    uint64_t fingerprint = fingerprint_of(look, value, kind, length);
    Known *known = table_get(&values.objects, value);
    if (!known)
        return (Encoded){L_UNKNOWN, 0};
    int is_shared = holders > flags / L_HOLDER;
    uint32_t site = 0;
    if (known->era != values.era || known->kind != kind->number || known->fingerprint != fingerprint)
        site = L_BIRTH;
    else if (known->copied > look->began)
        site = 0;
    else if (is_new(look, value, kind, known, flags, is_shared, depth))
        site = L_BIRTH;
    else if (needs_copy(look, kind, known, flags, holders, length, depth))
        site = L_COPY;
    uint64_t summary = known->summary;
    if (kind->shape == L_TABLE && (site || (!depth && known->copied <= look->began))) {
        int is_due = site || flags & L_ONLY_IF_TABLE || known->length < 0;
        summary = summary_of(look, value, kind, summary, is_due);
        site = site || (!is_due && summary == known->summary) ? site : L_COPY;
    }
    if (site == L_BIRTH) {
        values.object_count = values.object_count % (L_IS_OBJECT - 1) + 1;
        *known = (Known){.number = values.object_count, .kind = kind->number, .era = values.era,
                         .fingerprint = fingerprint};
    }
    int was_handed = is_handed_on(look, known, flags);
    uint32_t number = known->number;
    known->summary = summary;
    known->length = flags & L_WILL_CHANGE ? -1 : (int32_t)length;
    known->seen = values.clock;
    known->is_handed = flags & L_IS_RESULT || (known->is_handed && !(flags & (L_MAY_BE_NEW | L_IS_ARGUMENT)));
    if (site) {
        int is_kept = (known->is_lent && holders > known->holders) ||
                      (flags & L_IS_FOREIGN && is_shared && !was_handed && !depth);
        if (kind->shape == L_TABLE)
            is_kept = site == L_COPY && !(flags & L_ONLY_IF_TABLE);
        uint32_t shape = (uint32_t)kind->shape | (is_kept ? L_IS_KEPT : 0);
        copy(look, value, kind, known, site << 8 | shape, length, flags, depth);
    }
    if (flags & L_IS_LENT && kind->is_changeable) {
        known->is_lent = 1;
        known->lent_in = look->statement;
        known->holders = (int32_t)holders;
    } else if (flags & L_IS_ARGUMENT) {
        known->is_lent = 0;
    }
    known->changes += (flags & (L_WILL_CHANGE | L_HAS_CHANGED)) && known->changes <= L_MOST_ITEMS;
    if (flags & L_HAS_CHANGED && has_changed_often(kind, known, length))
        look->due = value;
    known->is_passed = (flags & L_IS_PASSED) != 0;
    known->is_constructed |= (flags & L_IS_CONSTRUCTED) != 0;
    look->is_recorded = known->is_recorded;
    return (Encoded){L_OBJECT, number | (uint64_t)length << 32};
}

static Encoded encode_bytes(Look *look, PyObject *value)
{
    Py_ssize_t length = PyBytes_Size(value);
    PyObject *head = PyUnicode_DecodeLatin1(PyBytes_AsString(value), MIN_OF(length, L_LONGEST_TEXT), NULL);
    int64_t place = head ? place_of(head, length, L_LONGEST_TEXT) : -1;
    Py_XDECREF(head);
    return place < 0 ? fail(look) : (Encoded){L_BYTES, (uint64_t)place};
}

/* Return a value's tag and payload. `holders` counts its references beside the probe's, and `depth`
 * counts the objects around it that are being copied. */
static Encoded encode(Look *look, PyObject *value, uint32_t flags, Py_ssize_t holders, int depth)
{
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type) {
        int overflows;
        long long number = PyLong_AsLongLongAndOverflow(value, &overflows);
        if (!overflows)
            return (Encoded){L_INT, (uint64_t)number};
        return encode_text(look, L_BIG_INT, PyNumber_ToBase(value, 16), L_LONGEST_TEXT);
    }
    if (type == &PyUnicode_Type)
        return encode_text(look, L_TEXT, Py_NewRef(value), L_LONGEST_TEXT);
    if (value == Py_None)
        return (Encoded){L_NONE, 0};
    if (type == &PyBool_Type)
        return (Encoded){L_BOOL, value == Py_True};
    if (type == &PyFloat_Type) {
        Encoded encoded = {L_FLOAT, 0};
        double number = PyFloat_AsDouble(value);
        memcpy(&encoded.payload, &number, sizeof number);
        return encoded;
    }
    if (type == &PyBytes_Type)
        return encode_bytes(look, value);
    Class *kind = class_of(look, type);
    if (!kind)
        return (Encoded){L_UNKNOWN, 0};
    if (kind->shape < L_EVERYDAY)
        return encode_object(look, value, kind, flags, holders, depth);
    if (kind->shape == L_C_FUNCTION) {
        PyObject *name = PyObject_GetAttr(value, PyTuple_GetItem(kind->slots, 0));
        PyObject *owner = name && type == &PyCFunction_Type ? PyCFunction_GetSelf(value) : NULL;
        PyObject *module = owner && Py_TYPE(owner) == &PyModule_Type ? PyModule_GetNameObject(owner) : NULL;
        if (module) {
            PyObject *whole = PyUnicode_FromFormat("%U:%U", module, name);
            Py_DECREF(module);
            Py_DECREF(name);
            name = whole;
        }
        PyErr_Clear();
        return encode_text(look, L_BUILTIN, name, L_LONGEST_TEXT);
    }
    if (kind->shape == L_BOUND_METHOD) {
        Encoded function = encode(look, borrowed(value, names.func), 0, 1, depth + 1);
        return (Encoded){function.tag == L_OBJECT ? L_METHOD : function.tag, function.payload};
    }
    return encode_text(look, L_SHOWN, PyObject_CallFunctionObjArgs(kind->read, value, NULL), L_LONGEST_TEXT);
}
