from dbgtui.backends.cdb.starting import CDB
from dbgtui.backends.choosing import ADAPTERS
from dbgtui.backends.options import ADAPTER_NAMES


def test_the_names_that_are_known_without_an_import_are_those_of_the_adapters():
    assert (*ADAPTERS, CDB) == ADAPTER_NAMES
