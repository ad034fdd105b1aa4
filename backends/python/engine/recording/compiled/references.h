/* Counting references without touching the count of an immortal object.
 *
 * From Python 3.12, objects such as None and `int` are immortal, and Python leaves their counts
 * alone. The macros of Python 3.11 do not know that. With them each probe would add one to such a
 * count, which after a billion probes overflows and lets Python free the object. */

static Py_ssize_t immortal_bit;

static void learn_immortal_bit(void)
{
    immortal_bit = sizeof(Py_ssize_t) > 4 ? Py_None->ob_refcnt & (Py_ssize_t)0x80000000u : 0;
}

ALWAYS_INLINE PyObject *new_reference(PyObject *object)
{
    if (!(object->ob_refcnt & immortal_bit))
        object->ob_refcnt++;
    return object;
}

ALWAYS_INLINE void drop_reference(PyObject *object)
{
    if (object && !(object->ob_refcnt & immortal_bit))
        Py_DECREF(object);
}

#undef Py_NewRef
#undef Py_INCREF
#undef Py_DECREF
#undef Py_XDECREF
#define Py_NewRef(object) new_reference((PyObject *)(object))
#define Py_INCREF Py_NewRef
#define Py_DECREF(object) drop_reference((PyObject *)(object))
#define Py_XDECREF Py_DECREF
