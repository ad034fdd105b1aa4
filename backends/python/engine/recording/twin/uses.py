"""What the rewriter's flags say of a value. layout.py explains each flag.

Python reads an attribute several times faster than it tests a bit, so each set of flags is unpacked
once, into a `Use`.
"""

from __future__ import annotations

from .. import layout
from ..layout import HOLDER, IS_ARGUMENT, IS_LENT, IS_NEW, IS_RESULT, LOOK_AGAIN, MAY_BE_NEW

_ONLY_SOMETIMES = layout.ONLY_CHANGEABLE | layout.ONLY_IF_LENT | layout.ONLY_IF_FILLING
_CHANGES = layout.WILL_CHANGE | layout.HAS_CHANGED
_MAKING = IS_NEW | layout.IS_CONSTRUCTED | layout.IS_FINISHED
_MORE_THAN_A_READ = _MAKING | _CHANGES | IS_LENT | LOOK_AGAIN | layout.IS_FOREIGN
HOLDERS_OF_A_PASSED_ITEM = 3
"""An object that C code has just made and passed is held by that code, a parameter and the
probe."""


class Use:
    """What the program does with a value where a probe meets it."""

    def __init__(self, flags: int) -> None:
        def has(wanted: int) -> bool:
            return flags & wanted != 0

        def changed_to(other: int) -> Use:
            return self if other == flags else use_of(other)

        self.flags = flags
        self.is_new, self.may_be_new = has(IS_NEW), has(MAY_BE_NEW)
        self.is_foreign, self.is_awaited = has(layout.IS_FOREIGN), has(layout.IS_AWAITED)
        self.is_lent, self.is_passed = has(IS_LENT), has(layout.IS_PASSED)
        self.is_result, self.is_argument = has(IS_RESULT), has(IS_ARGUMENT)
        self.is_callee, self.is_constructed = has(layout.IS_CALLEE), has(layout.IS_CONSTRUCTED)
        self.will_change, self.has_changed = has(layout.WILL_CHANGE), has(layout.HAS_CHANGED)
        self.holds_cells, self.looks_again = has(layout.HOLDS_CELLS), has(LOOK_AGAIN)
        self.only_changeable = has(layout.ONLY_CHANGEABLE)
        self.only_if_filling = has(layout.ONLY_IF_FILLING)
        self.only_if_lent = has(layout.ONLY_IF_LENT)
        self.only_sometimes = has(_ONLY_SOMETIMES)
        self.logs_scalars = not has(_ONLY_SOMETIMES | layout.IS_SKIPPED)
        self.is_only_a_read = not has(_MORE_THAN_A_READ)
        self.says_if_handed = has(IS_RESULT | MAY_BE_NEW | IS_ARGUMENT)
        self.may_outlive = has(layout.MAY_OUTLIVE)
        self.own_holders = flags // HOLDER
        """An object that the expression has just made would have this many holders."""
        self.fewest_old_holders = (
            HOLDERS_OF_A_PASSED_ITEM if self.is_argument else self.own_holders + self.may_be_new
        )
        """With this many holders, an object is not taken for one that has just been made."""
        nesting = flags // layout.NESTING % (layout.DEEPEST_NESTING + 1)
        self.bit_of_nesting = 1 << nesting if nesting < layout.DEEPEST_NESTING else 0
        """A call that is nested too deep has no bit, and so counts as unrecorded."""
        self.of_items = changed_to(_flags_of_items(flags))
        """The object's items have this use at its birth."""
        self.if_passed = changed_to(flags ^ (IS_LENT | layout.IS_PASSED) * self.is_lent)
        self.if_indirect = changed_to(flags ^ (IS_ARGUMENT | LOOK_AGAIN) * self.is_argument)
        """Unrecorded code that has made the call may have changed the argument."""


def _flags_of_items(flags: int) -> int:
    if flags & IS_NEW or not flags & MAY_BE_NEW:
        return flags & (IS_RESULT | (IS_LENT if flags & IS_NEW else 0))
    if flags & layout.HAS_NEW_TUPLES:
        return MAY_BE_NEW | layout.ITEMS_MAY_OUTLIVE | HOLDER
    if flags & layout.ITEMS_MAY_OUTLIVE:
        return MAY_BE_NEW | layout.MAY_OUTLIVE | HOLDER
    return MAY_BE_NEW | HOLDER | (flags & layout.IS_FOREIGN)


_uses: dict[int, Use] = {}


def use_of(flags: int) -> Use:
    return _uses.get(flags) or _uses.setdefault(flags, Use(flags))
