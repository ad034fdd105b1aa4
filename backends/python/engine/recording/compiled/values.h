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
    int shape, has_dict, is_filling, is_changeable;
    /* The other pointers are borrowed from `described`, which `describe_class` has returned. */
    PyObject *described, *reference, *read, *measure, *slots;
    /* The first slots lie at these offsets. Reading one that is unset by name would raise. */
    Py_ssize_t offset_count, *slot_offsets;
} Class;

/* The name of a C function is remembered, since making it takes longer than the call. */
typedef struct {
    const void *name, *module;
    uint64_t place, text_era;
} CName;

/* A look is the state of one run of a probe. */
typedef struct {
    /* The clock had this value when the probe began. The other two are as in the probe's `Call`. */
    uint64_t began, looked, lending_began;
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

/* A sighting is one object as a probe meets it. `holders` counts its references beside the probe's,
 * and `depth` counts the objects around it that are being copied. */
typedef struct {
    PyObject *value;
    const Class *kind;
    Py_ssize_t holders, length;
    uint64_t fingerprint;
    uint32_t flags;
    int depth;
} Sighting;

#define HOLDERS_OF_A_PASSED_ITEM 3
#define RECENT_CLASSES 256
#define USUAL_ITEMS 32
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))

static struct {
    Table classes, c_names;
    uint32_t class_count, object_count;
    /* The clock counts how many times objects have been seen. */
    uint64_t clock;
    /* Credit is earned by sightings, and is added up only when it is needed. */
    Py_ssize_t birth_credit, copy_credit, unpaid_sightings;
    /* Before Python 3.10, a program that recurses on after a RecursionError is aborted. */
    int is_overflow_fatal;
    PyObject *describe_class, *label_of, *is_our_bug;
    /* This dict has the environment's variables, which a copy leaves out. */
    PyObject *environment;
} values = {.classes = {.record_size = sizeof(Class)}, .c_names = {.record_size = sizeof(CName)}};

static Encoded encode(Look *look, PyObject *value, uint32_t flags, Py_ssize_t holders, int depth);

/* Clear the exception, and keep it for the program if it is no fault of ours. */
COLD Encoded fail(Look *look)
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
    PyObject *item = items_of(tuple)[index];
    return item == Py_None ? NULL : item;
}

COLD Class *describe(Look *look, PyObject *type)
{
    PyObject *described = PyObject_CallFunctionObjArgs(values.describe_class, type, NULL);
    Class *kind = described ? table_get(&values.classes, type) : NULL;
    if (!kind) {
        Py_XDECREF(described);
        fail(look);
        return NULL;
    }
    if (kind->described && MEMBER(PyObject *, kind->reference, referent) == type) {
        Py_DECREF(described); /* Another thread has described the class meanwhile. */
        return kind;
    }
    PyObject *earlier = kind->described, *descriptors = items_of(described)[7];
    free(kind->slot_offsets);
    int shape = (int)PyLong_AsLong(PyTuple_GetItem(described, 1));
    *kind = (Class){
        .number = ++values.class_count,
        .shape = shape,
        .is_changeable = shape >= L_INSTANCE && shape <= L_DEQUE,
        .described = described,
        .reference = PyTuple_GetItem(described, 0),
        .read = item_or_null(described, 2),
        .measure = item_or_null(described, 3),
        .slots = PyTuple_GetItem(described, 4),
        .has_dict = PyTuple_GetItem(described, 5) == Py_True,
        .is_filling = PyTuple_GetItem(described, 6) == Py_True,
    };
    kind->slot_offsets = calloc((size_t)Py_SIZE(descriptors), sizeof *kind->slot_offsets);
    for (; kind->slot_offsets && kind->offset_count < Py_SIZE(descriptors); kind->offset_count++) {
        PyObject *descriptor = PyList_GetItem(descriptors, kind->offset_count);
        const PyMemberDef *slot = MEMBER(PyMemberDef *, descriptor, slot_definition);
        if (slot->type != T_OBJECT_EX || slot->flags)
            break; /* From Python 3.15, a tuple's slots lie after its items. */
        kind->slot_offsets[kind->offset_count] = slot->offset;
    }
    PyList_SetSlice(descriptors, 0, PY_SSIZE_T_MAX, NULL);
    Py_XDECREF(earlier);
    return kind;
}

static Class *recent_classes[RECENT_CLASSES];

COLD Class *find_class(Look *look, void *type, Class **recent)
{
    Class *kind = table_find(&values.classes, type);
    return *recent = kind && MEMBER(void *, kind->reference, referent) == type ? kind : describe(look, type);
}

ALWAYS_INLINE Class *class_of(Look *look, void *type)
{
    Class **recent = &recent_classes[scattered(type) % RECENT_CLASSES];
    if (UNLIKELY(!*recent || MEMBER(void *, (*recent)->reference, referent) != type))
        return find_class(look, type, recent);
    return *recent;
}

static Py_ssize_t measured(Look *look, PyObject *value, const Class *kind)
{
    PyObject *length = PyObject_CallFunctionObjArgs(kind->measure, value, NULL);
    Py_ssize_t count = length ? PyLong_AsSsize_t(length) : (fail(look), 0);
    Py_XDECREF(length);
    return count;
}

ALWAYS_INLINE Py_ssize_t length_of(Look *look, PyObject *value, const Class *kind)
{
    if (!kind->measure)
        return 0;
    Py_ssize_t length = kind->shape == L_LIST || kind->shape == L_TUPLE ? Py_SIZE(value)
                        : kind->shape == L_DICT                         ? PyDict_Size(value)
                        : kind->shape == L_DEQUE                        ? measured(look, value, kind)
                                                                        : PySet_Size(value);
    return MIN_OF(length, 0x7FFFFFFF);
}

/* An object's contents are held here while they are encoded, since encoding may run Python code
 * that changes the object. */
typedef struct {
    PyObject **items;
    Py_ssize_t count, capacity;
    PyObject *usual[USUAL_ITEMS];
} Held;

static inline void start_holding(Held *held)
{
    held->items = held->usual;
    held->count = 0;
    held->capacity = USUAL_ITEMS;
}

static int hold_more(Held *held)
{
    PyObject **items = malloc((size_t)held->capacity * 4 * sizeof *items);
    if (!items) {
        stop_writing();
        return 0;
    }
    memcpy(items, held->items, (size_t)held->count * sizeof *items);
    if (held->items != held->usual)
        free(held->items);
    held->items = items;
    held->capacity *= 4;
    return 1;
}

ALWAYS_INLINE void hold(Held *held, PyObject *item)
{
    if (held->count < held->capacity || hold_more(held))
        held->items[held->count++] = Py_NewRef(item);
}

static inline void release(Held *held, Py_ssize_t keep)
{
    while (held->count > keep)
        Py_DECREF(held->items[--held->count]);
}

static inline void stop_holding(Held *held)
{
    release(held, 0);
    if (held->items != held->usual)
        free(held->items);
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
            hold(held, is_list ? PyList_GetItem(value, index) : items_of(value)[index]);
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
    for (Py_ssize_t index = 0; index < kind->offset_count; index++) {
        PyObject *field = *(PyObject **)((char *)value + kind->slot_offsets[index]);
        if (field) {
            hold(held, items_of(kind->slots)[index]);
            hold(held, field);
        }
    }
    for (Py_ssize_t index = kind->offset_count; index < Py_SIZE(kind->slots); index++) {
        PyObject *name = items_of(kind->slots)[index];
        PyObject *field = PyObject_GenericGetAttr(value, name);
        if (field) {
            hold(held, name);
            hold(held, field);
            Py_DECREF(field);
        } else {
            PyErr_Clear();
        }
    }
    if (!kind->has_dict)
        return;
    PyObject *dict = PyObject_GenericGetAttr(value, names.dict);
    if (!dict)
        PyErr_Clear();
    else if (PyDict_Check(dict))
        hold_pairs(held, dict, L_MOST_FIELDS + 1);
    Py_XDECREF(dict);
}

static int has_fields(PyObject *value, const Class *kind)
{
    Held fields;
    start_holding(&fields);
    hold_fields(&fields, value, kind);
    int has_any = fields.count != 0;
    stop_holding(&fields);
    return has_any;
}

static uint64_t fingerprint_of_items(PyObject *const *items, Py_ssize_t count, Py_ssize_t length)
{
    uint64_t fingerprint = (uint64_t)length;
    for (Py_ssize_t index = 0; index < count; index++) {
        PyObject *item = items[index];
        int is_hashed = PyUnicode_CheckExact(item) || PyLong_CheckExact(item) || PyFloat_CheckExact(item);
        uint64_t mark = is_hashed ? (uint64_t)PyObject_Hash(item) : (uintptr_t)item;
        fingerprint = (fingerprint ^ mark ^ fingerprint >> 29) * 0x9E3779B97F4A7C15u + 1;
    }
    return fingerprint;
}

static uint64_t fingerprint_of_contents(PyObject *value, const Class *kind, Py_ssize_t length)
{
    Held held;
    start_holding(&held);
    hold_items(&held, value, kind, L_FINGERPRINTED_ITEMS);
    uint64_t fingerprint = fingerprint_of_items(held.items, held.count, length);
    stop_holding(&held);
    return fingerprint;
}

/* Return a number that tells an unchangeable object from an earlier one at its address. */
ALWAYS_INLINE uint64_t fingerprint_of(Look *look, PyObject *value, const Class *kind, Py_ssize_t length)
{
    if (kind->shape < L_TUPLE || kind->shape > L_FUNCTION)
        return 0;
    if (kind->shape == L_TYPE) {
        Class *itself = class_of(look, value);
        return itself ? itself->number : 0;
    }
    if (kind->shape == L_FUNCTION) /* A tap has no code. */
        return Py_TYPE(value) == function_type ? MEMBER(uintptr_t, value, function_code) : 0;
    if (kind->shape == L_TUPLE)
        return fingerprint_of_items(items_of(value), MIN_OF(length, L_FINGERPRINTED_ITEMS), length);
    return fingerprint_of_contents(value, kind, length);
}

static inline void add_up_credit(void)
{
    Py_ssize_t earned = MIN_OF(values.unpaid_sightings, L_MOST_CREDIT);
    values.birth_credit = MIN_OF(values.birth_credit + 4 * earned, L_MOST_CREDIT);
    values.copy_credit = MIN_OF(values.copy_credit + earned, L_MOST_CREDIT);
    values.unpaid_sightings = 0;
}

static inline int is_shared(const Sighting *seen)
{
    return seen->holders > seen->flags / L_HOLDER;
}

/* Tell whether recorded code has returned or yielded an object since this call last looked. */
static inline int is_handed_on(const Look *look, const Known *known, uint32_t flags)
{
    return known->is_handed && (known->seen > look->looked || flags & L_IS_AWAITED);
}

/* `is_empty` tells that a constructor's object has no fields yet. */
ALWAYS_INLINE int is_new(const Look *look, const Sighting *seen, const Known *known, int is_empty)
{
    uint32_t flags = seen->flags;
    if (flags & L_IS_NEW)
        return 1;
    if (flags & L_IS_CONSTRUCTED)
        return !known->is_constructed && seen->kind->is_changeable && (flags & L_IS_FINISHED || is_empty);
    /* A generator may as well get a new number, since its label still names its call. */
    int may_outlive = flags & L_MAY_OUTLIVE && seen->kind->shape != L_GENERATOR;
    if (!(flags & L_MAY_BE_NEW) || may_outlive || is_shared(seen))
        return 0;
    if (seen->depth && known->is_lent && known->lent_in == look->statement && known->seen > look->lending_began)
        return 0; /* The object was made for this very call, whose result may be its only holder. */
    return !is_handed_on(look, known, flags);
}

static inline int is_too_deep(const Class *kind, Py_ssize_t credit, int depth)
{
    int deepest = kind->shape == L_INSTANCE ? L_DEEPEST_INSTANCE : L_DEEPEST_CONTAINER;
    return depth >= deepest || (depth > 1 && credit <= 0);
}

static inline int has_changed_often(const Sighting *seen, const Known *known)
{
    return known->changes > L_CHANGES_PER_COPY && seen->kind->measure && known->changes > seen->length &&
           seen->length <= L_MOST_ITEMS;
}

static inline int is_of_this_epoch(const Known *known)
{
    return known->epoch == (uint16_t)ring.epoch;
}

/* Tell whether unrecorded code may have changed a changeable object since its last copy. */
ALWAYS_INLINE int may_have_changed(const Look *look, const Sighting *seen, const Known *known)
{
    uint32_t flags = seen->flags;
    if (known->length != seen->length && known->length >= 0 && !seen->kind->is_filling)
        return 1;
    if (flags & L_IS_ARGUMENT)
        return !known->is_lent && !known->is_passed && seen->holders < HOLDERS_OF_A_PASSED_ITEM;
    if (flags & L_MAY_BE_NEW && !is_handed_on(look, known, flags))
        return known->is_lent || !is_shared(seen) || flags & L_IS_FOREIGN;
    return known->is_lent || flags & L_LOOK_AGAIN;
}

ALWAYS_INLINE int needs_copy(const Look *look, const Sighting *seen, const Known *known)
{
    if (seen->flags & L_HAS_CHANGED)
        return 0;
    if (!seen->depth && (has_changed_often(seen, known) || known->is_uncopied || !is_of_this_epoch(known)))
        return 1;
    if (!seen->kind->is_changeable)
        return !is_of_this_epoch(known) || (seen->flags & L_IS_FINISHED && seen->kind->shape == L_TYPE);
    if (!may_have_changed(look, seen, known))
        return 0;
    add_up_credit();
    int is_affordable = seen->length < values.copy_credit || (seen->length <= L_SURE_ITEMS && !seen->depth);
    return is_affordable && seen->length <= L_MOST_ITEMS && !is_too_deep(seen->kind, values.copy_credit, seen->depth);
}

/* Return BIRTH or COPY if an object's contents are to be logged, and otherwise zero. */
ALWAYS_INLINE uint32_t copy_due(const Look *look, const Sighting *seen, const Known *known, int is_empty)
{
    if (known->kind != seen->kind->number || known->fingerprint != seen->fingerprint)
        return L_BIRTH;
    if (known->copied > look->began)
        return 0;
    return is_new(look, seen, known, is_empty) ? L_BIRTH : needs_copy(look, seen, known) ? L_COPY : 0;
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
 * up. A generator that may be an old one keeps the number that it has been given. */
static uint32_t call_of_generator(PyObject *generator, const Class *kind, int may_be_old)
{
    PyObject *frame = borrowed(generator, items_of(kind->slots)[0]);
    Call *call = frame ? call_at(frame) : NULL;
    if (call)
        return call->number;
    if (!frame || !(call = record_for(frame)))
        return 0;
    const void *code = borrowed(frame, names.f_code);
    if (!may_be_old || !call->unstarted_number || call->unstarted_code != code)
        call->unstarted_number = new_call_number();
    call->unstarted_code = code;
    return call->unstarted_number;
}

static Encoded encode_label(Look *look, PyObject *value, const Class *kind, uint32_t flags)
{
    if (kind->shape == L_TABLE) {
        uint64_t summary = known_for(value)->summary;
        return (Encoded){summary ? L_TEXT : L_UNKNOWN, summary};
    }
    if (kind->shape == L_GENERATOR)
        return (Encoded){L_INT, call_of_generator(value, kind, (flags & L_MAY_OUTLIVE) != 0)};
    PyObject *label = PyObject_CallFunctionObjArgs(values.label_of, value, NULL);
    int is_recorded = label && PyLong_CheckExact(label);
    known_for(value)->is_recorded = (uint32_t)is_recorded & 1;
    if (!is_recorded)
        return encode_text(look, L_TEXT, label, PY_SSIZE_T_MAX);
    Encoded site = {L_INT, (uint64_t)PyLong_AsLong(label)};
    Py_DECREF(label);
    return site;
}

/* Encode one of the commonest values, which need no look, and return whether it was one. */
ALWAYS_INLINE int encode_quickly(PyObject *value, Encoded *encoded)
{
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type) {
        encoded->tag = L_INT;
        return read_short_int(value, &encoded->payload);
    }
    if (type == &PyUnicode_Type) {
        encoded->tag = L_TEXT;
        return find_text(value, &encoded->payload);
    }
    *encoded = (Encoded){value == Py_None ? L_NONE : L_BOOL, value == Py_True};
    return value == Py_None || type == &PyBool_Type;
}

static int is_variable(PyObject *name, PyObject *value)
{
    int are_texts = PyUnicode_CheckExact(name) && PyUnicode_CheckExact(value);
    PyObject *own = are_texts ? PyDict_GetItem(values.environment, name) : NULL;
    return own && !PyUnicode_Compare(own, value);
}

/* Log an object's class, label, and the contents that are held, after the entry that announces
 * them. Any objects among them are copied first. */
static void write_copy(Look *look, const Sighting *seen, Entry first, const Held *held, Py_ssize_t item_count,
                       uint32_t flags_of_contents)
{
    Entry usual[USUAL_ITEMS + 3];
    Entry *entries = held->count <= USUAL_ITEMS ? usual : malloc((size_t)(held->count + 3) * sizeof(Entry));
    if (!entries) {
        stop_writing();
        return;
    }
    Entry *last = entries;
    Encoded part = encode(look, (PyObject *)Py_TYPE(seen->value), 0, 1, seen->depth + 1);
    *++last = (Entry){L_CLASS << 8 | part.tag, first.subject, part.payload};
    if (seen->kind->shape >= L_TYPE) {
        part = encode_label(look, seen->value, seen->kind, seen->flags);
        *++last = (Entry){L_LABEL << 8 | part.tag, first.subject, part.payload};
    }
    int may_be_environment = seen->kind->shape == L_DICT && 4 * seen->length >= PyDict_Size(values.environment);
    for (Py_ssize_t index = 0; index < held->count; index++) {
        uint32_t site = index < item_count ? L_ITEM : L_FIELD;
        PyObject *item = held->items[index];
        if (UNLIKELY(may_be_environment) && index % 2 && is_variable(held->items[index - 1], item))
            part = (Encoded){L_UNKNOWN, 0};
        else if (!encode_quickly(item, &part))
            part = encode(look, item, flags_of_contents, Py_REFCNT(item) - 1, seen->depth + 1);
        *++last = (Entry){site << 8 | part.tag, first.subject, part.payload};
    }
    first.payload = (uint64_t)seen->length | (uint64_t)(last - entries) << 32;
    *entries = first;
    write_entries(entries, (size_t)(last - entries) + 1);
    if (entries != usual)
        free(entries);
}

/* Log as much of an object's contents as the credit allows. */
static void copy(Look *look, const Sighting *seen, Known *known, uint32_t word)
{
    const Class *kind = seen->kind;
    int is_birth = word >> 8 == L_BIRTH, has_contents = kind->shape >= L_INSTANCE && kind->shape <= L_EXCEPTION;
    uint32_t subject = known->number | L_IS_OBJECT;
    add_up_credit();
    Py_ssize_t *credit = is_birth ? &values.birth_credit : &values.copy_credit;
    int is_uncopied = has_contents && is_too_deep(kind, *credit, seen->depth);
    Py_ssize_t most = *credit < L_SURE_ITEMS ? L_SURE_ITEMS : MIN_OF(*credit, L_MOST_ITEMS);
    most = has_changed_often(seen, known) ? seen->length : is_uncopied ? 0 : most;
    known->copied = values.clock;
    known->epoch = (uint16_t)ring.epoch;
    known->is_uncopied = (uint32_t)is_uncopied & 1;
    known->changes = known->is_lent = 0;
    Held held;
    start_holding(&held);
    hold_items(&held, seen->value, kind, has_contents ? most : L_MOST_ITEMS);
    Py_ssize_t item_count = held.count;
    if (has_contents && !is_uncopied)
        hold_fields(&held, seen->value, kind);
    if (is_uncopied || seen->length > most || held.count - item_count > 2 * L_MOST_FIELDS)
        word |= L_IS_CUT;
    release(&held, item_count + 2 * L_MOST_FIELDS);
    *credit -= held.count + (is_birth ? 0 : 2);
    uint32_t inherited = has_contents ? flags_of_items(seen->flags, is_birth) : 0;
    write_copy(look, seen, (Entry){word, subject, 0}, &held, item_count, inherited);
    stop_holding(&held);
}

/* Return the place of a table's summary, which is the old one if time is short. */
static uint64_t summary_of(Look *look, PyObject *value, const Class *kind, uint64_t old, int is_due)
{
    PyObject *text = PyObject_CallFunction(items_of(kind->slots)[0], "OIi", value, look->statement, is_due);
    if (text != Py_None)
        return encode_text(look, L_TEXT, text, PY_SSIZE_T_MAX).payload;
    Py_DECREF(text);
    return old;
}

ALWAYS_INLINE void note_sighting(const Sighting *seen, Known *known)
{
    known->length = seen->flags & L_WILL_CHANGE ? -1 : (int32_t)seen->length;
    known->seen = values.clock;
    /* An object that is seen inside another, such as a future, has not been received yet. */
    if (seen->flags & (seen->depth ? L_IS_RESULT : L_IS_RESULT | L_MAY_BE_NEW | L_IS_ARGUMENT))
        known->is_handed = (seen->flags & L_IS_RESULT) != 0;
}

/* Note what the program is about to do with an object, or has just done. */
ALWAYS_INLINE void note_use(Look *look, const Sighting *seen, Known *known)
{
    uint32_t flags = seen->flags;
    known->is_passed = (flags & L_IS_PASSED) != 0;
    look->is_recorded = known->is_recorded;
    if (!(flags & (L_IS_LENT | L_IS_ARGUMENT | L_WILL_CHANGE | L_HAS_CHANGED | L_IS_CONSTRUCTED)))
        return;
    if (flags & L_IS_LENT && seen->kind->is_changeable) {
        known->is_lent = 1;
        known->lent_in = look->statement & 0xFFFFFF;
        known->holders = (int32_t)seen->holders;
    } else if (flags & L_IS_ARGUMENT) {
        known->is_lent = 0;
    }
    if (flags & (L_WILL_CHANGE | L_HAS_CHANGED) && known->changes <= L_MOST_ITEMS)
        known->changes++;
    if (flags & L_HAS_CHANGED && has_changed_often(seen, known))
        look->due = seen->value;
    if (flags & L_IS_CONSTRUCTED)
        known->is_constructed = 1;
}

/* Note a sighting of an object that may need a copy, and return the object's number. `site` is
 * what `copy_due` has said, though a table is copied also when its summary has changed. */
NEVER_INLINE uint32_t note_with_copy(Look *look, const Sighting *seen, Known *known, uint32_t site)
{
    uint32_t flags = seen->flags;
    uint64_t summary = known->summary;
    int is_table = seen->kind->shape == L_TABLE;
    if (is_table && (site || (!seen->depth && known->copied <= look->began))) {
        int is_due = site || flags & L_ONLY_IF_TABLE || known->length < 0;
        uint64_t old = summary;
        summary = summary_of(look, seen->value, seen->kind, old, is_due);
        site = site || (!is_due && summary == old) ? site : L_COPY;
        known = known_for(seen->value);
    }
    if (site == L_BIRTH) {
        values.object_count = next_number(values.object_count);
        *known = (Known){.address = seen->value, .number = values.object_count, .kind = seen->kind->number,
                         .fingerprint = seen->fingerprint};
    }
    int was_handed = is_handed_on(look, known, flags);
    uint32_t number = known->number;
    known->summary = summary;
    note_sighting(seen, known);
    if (site) {
        int is_kept = (known->is_lent && seen->holders > known->holders) ||
                      (flags & L_IS_FOREIGN && is_shared(seen) && !was_handed && !seen->depth);
        if (is_table)
            is_kept = site == L_COPY && !(flags & L_ONLY_IF_TABLE);
        copy(look, seen, known, site << 8 | (uint32_t)seen->kind->shape | (is_kept ? L_IS_KEPT : 0));
        known = known_for(seen->value);
    }
    note_use(look, seen, known);
    return number;
}

ALWAYS_INLINE Encoded encode_object(Look *look, PyObject *value, const Class *kind, uint32_t flags,
                                    Py_ssize_t holders, int depth)
{
    values.clock++;
    values.unpaid_sightings += !depth && kind->shape != L_FUNCTION;
    Py_ssize_t length = length_of(look, value, kind);
    Sighting seen = {value, kind, holders, length, fingerprint_of(look, value, kind, length), flags, depth};
    int is_empty = UNLIKELY(flags & L_IS_CONSTRUCTED) && kind->is_changeable && !has_fields(value, kind);
    Known *known = known_for(value);
    uint32_t site = copy_due(look, &seen, known, is_empty), number = known->number;
    if (UNLIKELY(site || kind->shape == L_TABLE)) {
        Sighting stored = seen; /* Only this copy is addressed, so `seen` can stay in registers. */
        number = note_with_copy(look, &stored, known, site);
    } else {
        note_sighting(&seen, known);
        note_use(look, &seen, known);
    }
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

/* Return the module whose function a built-in function is, or NULL if it is a method. */
static inline PyObject *module_of(PyObject *c_function)
{
    PyObject *owner = MEMBER(PyObject *, c_function, c_function_self);
    return owner && Py_TYPE(owner) == &PyModule_Type ? owner : NULL;
}

static Encoded encode_c_name(Look *look, PyObject *value, const Class *kind)
{
    PyObject *name = PyObject_GetAttr(value, items_of(kind->slots)[0]);
    PyObject *owner = name && Py_TYPE(value) == &PyCFunction_Type ? module_of(value) : NULL;
    PyObject *module = owner ? PyModule_GetNameObject(owner) : NULL;
    if (module) {
        PyObject *whole = PyUnicode_FromFormat("%U:%U", module, name);
        Py_DECREF(module);
        Py_DECREF(name);
        name = whole;
    }
    PyErr_Clear();
    return encode_text(look, L_BUILTIN, name, L_LONGEST_TEXT);
}

static inline Encoded encode_c_function(Look *look, PyObject *function, const Class *kind)
{
    const PyMethodDef *definition = MEMBER(PyMethodDef *, function, c_function_definition);
    CName *known = table_get(&values.c_names, definition);
    if (known && known->text_era == ring.text_era && known->name == definition->ml_name &&
        known->module == module_of(function))
        return (Encoded){L_BUILTIN, known->place};
    Encoded name = encode_c_name(look, function, kind);
    if (known && name.tag == L_BUILTIN)
        *known = (CName){definition->ml_name, module_of(function), name.payload, ring.text_era};
    return name;
}

/* Encode a value that is logged as a text or a number, but not by `encode_quickly`. */
NEVER_INLINE Encoded encode_scalar(Look *look, PyObject *value)
{
    Encoded encoded;
    if (encode_quickly(value, &encoded))
        return encoded;
    if (PyFloat_CheckExact(value)) {
        double number = PyFloat_AsDouble(value);
        memcpy(&encoded.payload, &number, sizeof number);
        return (Encoded){L_FLOAT, encoded.payload};
    }
    if (PyUnicode_CheckExact(value))
        return encode_text(look, L_TEXT, Py_NewRef(value), L_LONGEST_TEXT);
    if (PyBytes_CheckExact(value))
        return encode_bytes(look, value);
    int overflows;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflows);
    if (overflows)
        return encode_text(look, L_BIG_INT, PyNumber_ToBase(value, 16), L_LONGEST_TEXT);
    return (Encoded){L_INT, (uint64_t)number};
}

static inline int is_scalar(PyObject *value)
{
    PyTypeObject *type = Py_TYPE(value);
    return type == &PyFloat_Type || type == &PyUnicode_Type || type == &PyLong_Type || type == &PyBytes_Type ||
           type == &PyBool_Type || value == Py_None;
}

/* Encode a value that is no scalar, and yet gets no number. */
static Encoded encode_unnumbered(Look *look, PyObject *value, const Class *kind, int depth)
{
    if (Py_TYPE(value) == &PyCFunction_Type)
        return encode_c_function(look, value, kind);
    if (kind->shape == L_C_FUNCTION)
        return encode_c_name(look, value, kind);
    if (kind->shape == L_BOUND_METHOD) {
        Encoded function = encode(look, MEMBER(PyObject *, value, method_function), 0, 1, depth + 1);
        return (Encoded){function.tag == L_OBJECT ? L_METHOD : function.tag, function.payload};
    }
    return encode_text(look, L_SHOWN, PyObject_CallFunctionObjArgs(kind->read, value, NULL), L_LONGEST_TEXT);
}

/* Return a value's tag and payload. `Sighting` says what `holders` and `depth` count. */
static Encoded encode(Look *look, PyObject *value, uint32_t flags, Py_ssize_t holders, int depth)
{
    if (is_scalar(value))
        return encode_scalar(look, value);
    const Class *kind = class_of(look, Py_TYPE(value));
    if (UNLIKELY(!kind))
        return (Encoded){L_UNKNOWN, 0};
    if (kind->shape >= L_EVERYDAY)
        return encode_unnumbered(look, value, kind, depth);
    return encode_object(look, value, kind, flags, holders, depth);
}
