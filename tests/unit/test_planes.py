import random
import struct

import pytest

from dbgtui.session.recording.store import compiled_planes, planes


@pytest.mark.parametrize("count", [1, 255, 256, 1_000])
@pytest.mark.parametrize("columns_of", [compiled_planes.columns_of, planes.columns_in_python])
@pytest.mark.parametrize("interleaved", [compiled_planes.interleaved, planes.interleaved_in_python])
def test_entries_come_back_from_their_planes(columns_of, interleaved, count):
    data = random.Random(count).randbytes(32 * count)
    halves = (columns_of(memoryview(half)) for half in (data[: 16 * count], data[16 * count :]))
    columns = map(interleaved, map(planes.joined, *halves))
    numbers = [struct.unpack(f"<{2 * count}I", column) for column in columns]
    assert list(zip(*numbers, strict=True)) == list(struct.iter_unpack("<IIII", data))
