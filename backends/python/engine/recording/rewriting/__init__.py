"""Putting probes into a module's syntax tree, and listing the sites that they stand for.

A probe is a constant that is subscripted: `PROBE[value]` logs the value and gives it back. So
`total = order.price * 2` becomes roughly `PROBE[None]; total = PROBE[PROBE[order.price] * 2]`,
where the first probe logs the start of the statement. A subscript needs no call frame, and the
program's own operations stay as they are, in their order and at their positions.

A site is a function, a statement or an expression. What never changes about it, such as its span
and its operands, goes to dbgtui once, in a table, and an entry has only the site's number.

The rewriter is one chain of classes, each built on the one before: `Expressions`, `Targets`,
`Functions` and `Statements`. `statements.rewrite` is the way in. A parameter called `like` is the
node or place whose position a new node takes.
"""
