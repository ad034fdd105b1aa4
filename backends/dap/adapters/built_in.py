"""The adapters that dbgtui knows without any settings."""

from dbgtui.backends.dap.adapter import Adapter
from dbgtui.backends.dap.adapters.debugpy.adapter import Debugpy
from dbgtui.backends.dap.adapters.dlv.adapter import Dlv
from dbgtui.backends.dap.adapters.gdb.adapter import Gdb
from dbgtui.backends.dap.adapters.lldb.adapter import Lldb
from dbgtui.backends.dap.adapters.node.adapter import Node

_IN_ORDER_OF_PREFERENCE: list[type[Adapter]] = [Debugpy, Lldb, Gdb, Dlv, Node]

BUILT_IN = {adapter.name: adapter for adapter in _IN_ORDER_OF_PREFERENCE}
