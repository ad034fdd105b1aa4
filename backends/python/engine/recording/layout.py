"""The numbers that the rewriter, the probes and dbgtui agree on. The build defines them for C too.

An entry is sixteen bytes: a word, a subject and a payload. The word is a site's number times 256,
plus a tag that says what the payload is. The subject is the number of a call or of an object.
twin/values.py explains the words that the flags use, such as copy, holder, lent and handed on.
"""

# A tag says what an entry's payload is.
MARK, ROUND, NONE, BOOL, INT, FLOAT, TEXT, BYTES, BIG_INT, SHOWN, BUILTIN = range(1, 12)
OBJECT, METHOD, DIRECT, INDIRECT, CELL, UNKNOWN = range(12, 18)

# These fixed sites stand in no source file.
LEAVE, UNWIND, RESUME, RECEIVER, SELF, ASSIGNED_NAME, ASSIGNED = range(1, 8)
PROCESS, FILE, UNRECORDED, SECRET, OUTPUT, GAP, FAULT, TEST = range(8, 16)
BIRTH, COPY, CLASS, LABEL, ITEM, FIELD = range(16, 22)
EFFECT, EFFECT_DETAIL, SERVING = range(22, 25)
"""A SERVING entry's payload has a request's number, and above it that of a call made for it."""
PATCHED = 25
"""A PATCHED entry has the name of an attribute that mock or pytest is about to set or restore."""
RAISED_AT = 26
"""A RAISED_AT entry has the line at which an exception came up in the call that it now leaves or
is handled in. A `finally` block may have run since, or a `with`'s exit may have raised it."""
CAUGHT = 27
"""A CAUGHT entry has the class of the exception that a handler is about to take."""
FIRST_SITE = 32
MOST_SITES = 1 << 24

IS_OBJECT = 1 << 31
"""This bit of a subject tells an object's number from a call's."""
DECLARED = (1 << 32) - 1
"""The entries of PROCESS, FILE, UNRECORDED, SECRET and FAULT have this subject."""

# A shape says how an object is read. A copy's first entry has the shape in place of a tag.
OPAQUE, INSTANCE, LIST, DICT, SET, DEQUE, TUPLE, FROZENSET, EXCEPTION = range(9)
TYPE, FUNCTION, MODULE, GENERATOR, TABLE = range(9, 14)
# Values of these three shapes are logged without a number.
EVERYDAY, BOUND_METHOD, C_FUNCTION = range(14, 17)
IS_KEPT, IS_CUT = 0x40, 0x80
"""These bits go beside a shape. IS_KEPT says that unrecorded code holds the object, or that a table
has changed before the statement that is under way. IS_CUT says that the copy is incomplete."""

# An operation says what a probe does.
VALUES, ENTER, RETURN, END, RAISE, GO_ON, GENERATE, CATCH = range(8)

# The rewriter describes each probe by these 4-byte numbers, and then a site and flags for each of
# its values. Unless THEN is zero, it is a word to log last, which starts a statement or a round.
OPERATION, SITE, FUNCTION_SITE, DEPTH, MODE, THEN, VALUE_COUNT, FIRST_TARGET = range(8)

# The bits of an ENTER probe's mode describe its function. An unguarded function has no `try`
# around its body that is sure to log its end.
SUSPENDS, IS_UNGUARDED, OPENS_RECORDING = 1, 2, 4

# Flags say what the rewriter knows of a value. An address cannot tell a new object from an old one.
IS_NEW = 1 << 0
"""The expression has just made the object."""
MAY_BE_NEW = 1 << 1
"""The object is new if nothing else holds it and no recorded code has handed it on."""
IS_FOREIGN = 1 << 2
"""Unrecorded code may have returned the object, and may have changed it."""
MAY_OUTLIVE = 1 << 3
"""An old object may have outlived its container, as the result of `pop` does."""
ITEMS_MAY_OUTLIVE = 1 << 4
IS_AWAITED = 1 << 5
IS_LENT = 1 << 6
"""The object is passed to a call that may change it."""
ONLY_CHANGEABLE = 1 << 7
"""The value is a local's, and is logged only so that its object's uses can be found."""
ONLY_IF_LENT = 1 << 8
IS_RESULT = 1 << 9
IS_CALLEE = 1 << 10
HAS_CHANGED = 1 << 11
"""A store has just changed the object, so a copy made now would be out of order."""
IS_CONSTRUCTED = 1 << 12
IS_FINISHED = 1 << 13
"""The object is the `self` of a method such as `__post_init__`, and has its fields already. Or it
is a class that was just defined, which a decorator may have changed since a hook first saw it."""
IS_ARGUMENT = 1 << 14
HOLDS_CELLS = 1 << 15
ONLY_IF_FILLING = 1 << 16
"""The value is logged only if reading a missing key would add it, as in a defaultdict."""
LOOK_AGAIN = 1 << 17
IS_SKIPPED = 1 << 18
WILL_CHANGE = 1 << 19
"""Recorded code is about to change the container, which will explain its next length."""
HAS_NEW_TUPLES = 1 << 20
"""The value's items are tuples that `zip` or its like has just made, from old items perhaps."""
ONLY_IF_TABLE = ONLY_IF_LENT | HAS_CHANGED
"""The statement may have changed the variable's value in place, if that is an array or a frame."""
IF_LENT_OR_TABLE = ONLY_IF_LENT | LOOK_AGAIN
NESTING, DEEPEST_NESTING = 1 << 21, 7
"""The flags of a callee and its arguments have NESTING added once for each call around them."""
IS_PASSED = 1 << 24
"""A probe sets IS_PASSED in place of IS_LENT, where the callee has turned out to be recorded."""
HOLDER = 1 << 25
"""HOLDER is added once for each reference that a new object would have beside the probe's."""

# The ring has a header of these 8-byte numbers, then the texts, then the entries.
LAPS_FILLED, LAPS_EMPTIED, TEXT_END, IS_CLOSED, LAP_START, STORED, EPOCH = range(7)
"""LAP_START counts the entries before this lap, and STORED those that dbgtui has had on disk.
In a new epoch, texts and copies are repeated, so that dbgtui can drop the earlier ones."""
HEADER_BYTES, TEXT_BYTES, ENTRY_BYTES = 4096, 8 << 20, 16 << 20
RING_BYTES = HEADER_BYTES + TEXT_BYTES + ENTRY_BYTES

# The text of an effect or of a table has these between its fields and its lines.
FIELD_END, LINE_END = 0x1F, 0x1E

# The bounds below limit what is logged of a value.
LONGEST_TEXT = 1024
MOST_ITEMS, SURE_ITEMS, MOST_FIELDS, FINGERPRINTED_ITEMS = 10_000, 32, 64, 16
DEEPEST_CONTAINER, DEEPEST_INSTANCE = 8, 3
CHANGES_PER_COPY = 500
"""A container is copied after this many changes, or after as many as it has items if that is more,
so that dbgtui never has to replay a long history."""
MOST_CREDIT = 200_000
"""Copying spends a credit for each item, and seeing objects earns credit, which bounds its cost."""
MOST_TEXTS = 1 << 18
