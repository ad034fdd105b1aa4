/* Reading the members of Python's own objects straight from memory.
 *
 * The stable ABI has a function for each member, but those calls would cost more than the rest of a
 * probe. It promises no offsets, so each is found when the module loads, by searching a sample whose
 * members are known. On a Python where one is not found, the twin takes over. */

#define SEARCHED_WORDS 10
#define DIGIT_BITS 30
#define INT_FORMS 32
#define LOWEST_INT_FORM (-2)

static struct {
    size_t tuple_items, function_code, method_function, method_self, referent;
    size_t c_function_definition, c_function_self, text_length, text_hash, slot_definition;
} offsets;

/* The word after an int's type tells its sign and its number of digits, in a way that differs
 * between versions. A form that no sample has had is left with no digits. */
static struct {
    int8_t sign, digit_count;
} int_forms[INT_FORMS];

static PyTypeObject *function_type;

#define MEMBER(type, object, name) (*(type *)((char *)(object) + offsets.name))

static inline PyObject **items_of(PyObject *tuple)
{
    return &MEMBER(PyObject *, tuple, tuple_items);
}

static inline size_t form_of(PyObject *integer)
{
    return (size_t)(((PyVarObject *)integer)->ob_size - LOWEST_INT_FORM);
}

/* Read an int of at most two digits, and return whether it was one. */
ALWAYS_INLINE int read_short_int(PyObject *integer, uint64_t *number)
{
    size_t form = form_of(integer);
    if (UNLIKELY(form >= INT_FORMS || !int_forms[form].digit_count))
        return 0;
    const uint32_t *digits = (const uint32_t *)((PyVarObject *)integer + 1);
    int64_t magnitude = digits[0];
    if (int_forms[form].digit_count == 2)
        magnitude |= (int64_t)digits[1] << DIGIT_BITS;
    *number = (uint64_t)(magnitude * int_forms[form].sign);
    return 1;
}

static int learn_int_form(long long sample)
{
    PyObject *integer = PyLong_FromLongLong(sample);
    uint64_t number = 0;
    int is_learned = integer && form_of(integer) < INT_FORMS;
    if (is_learned) {
        int_forms[form_of(integer)].sign = (int8_t)((sample > 0) - (sample < 0));
        int_forms[form_of(integer)].digit_count = llabs(sample) >> DIGIT_BITS ? 2 : 1;
        is_learned = read_short_int(integer, &number) && number == (uint64_t)sample;
    }
    Py_XDECREF(integer);
    return is_learned;
}

static int learn_offset(size_t *offset, const void *sample, uintptr_t member)
{
    const uintptr_t *words = sample;
    for (size_t index = sizeof(PyObject) / sizeof *words; index < SEARCHED_WORDS; index++) {
        if (words[index] == member) {
            *offset = index * sizeof *words;
            return 1;
        }
    }
    return 0;
}

static PyObject *evaluated(const char *expression)
{
    PyObject *code = Py_CompileString(expression, "<dbgtui>", Py_eval_input), *globals = PyDict_New();
    PyObject *value = code && globals ? PyEval_EvalCode(code, globals, globals) : NULL;
    Py_XDECREF(code);
    Py_XDECREF(globals);
    return value;
}

/* Return whether every member has been found. `c_function` is one of `module`'s. */
static int learn_members(PyObject *module, PyObject *c_function, const PyMethodDef *definition)
{
    static PyMemberDef sample_slot = {"sample", T_OBJECT_EX};
    PyObject *method, *function, *code, *self, *text;
    PyObject *samples = evaluated("[(f.__get__(()), f, f.__code__, (), 'a sample') for f in [lambda: 0]][0]");
    int is_made = samples && PyArg_ParseTuple(samples, "OOOOO", &method, &function, &code, &self, &text);
    PyObject *reference = is_made ? PyWeakref_NewRef(function, NULL) : NULL;
    PyObject *slot = reference ? PyDescr_NewMember(Py_TYPE(function), &sample_slot) : NULL;
    int is_learned =
        slot && learn_offset(&offsets.slot_definition, slot, (uintptr_t)&sample_slot) &&
        learn_offset(&offsets.tuple_items, samples, (uintptr_t)method) &&
        learn_offset(&offsets.function_code, function, (uintptr_t)code) &&
        learn_offset(&offsets.method_function, method, (uintptr_t)function) &&
        learn_offset(&offsets.method_self, method, (uintptr_t)self) &&
        learn_offset(&offsets.referent, reference, (uintptr_t)function) &&
        learn_offset(&offsets.c_function_definition, c_function, (uintptr_t)definition) &&
        learn_offset(&offsets.c_function_self, c_function, (uintptr_t)module) &&
        learn_offset(&offsets.text_length, text, (uintptr_t)PyUnicode_GetLength(text)) &&
        learn_offset(&offsets.text_hash, text, (uintptr_t)PyObject_Hash(text));
    function_type = is_learned ? Py_TYPE(function) : NULL;
    /* The ints that Python shares have forms of their own from 3.14 on. */
    const long long integers[] = {0, 1, 0x2468ACE, 0x123456789ABCDE};
    for (size_t index = 0; index < sizeof integers / sizeof *integers; index++)
        is_learned = is_learned && learn_int_form(integers[index]) && learn_int_form(-integers[index]);
    Py_XDECREF(slot);
    Py_XDECREF(reference);
    Py_XDECREF(samples);
    return is_learned;
}
