"""The errors with which the past declines an expression that it cannot be sure of."""

import ast

from dbgtui.session.base.errors import EvaluationError


def needs_code(node: ast.expr) -> EvaluationError:
    return EvaluationError(
        f"{ast.unparse(node)} would run code, which the past cannot; name a variable, an attribute "
        "or an item, or go to @now"
    )


def order_of_set() -> EvaluationError:
    return EvaluationError("the order of a set is not recorded; put sorted() around the set itself")


def too_much() -> EvaluationError:
    return EvaluationError("that is too much to work out in the past")
