import pytest

from dbgtui.backends.dap.framing import Decoder, FramingError, encode


def test_messages_survive_being_fed_a_byte_at_a_time():
    messages = [{"seq": 1, "text": "é\r\n\r\n"}, {"seq": 2}]
    wire = b"".join(map(encode, messages))
    decoder = Decoder()
    assert [m for byte in wire for m in decoder.feed(bytes([byte]))] == messages


def test_lengths_count_bytes_and_other_headers_are_passed_over():
    body = '{"a":"é"}'.encode()
    wire = b"content-length: %d\r\nContent-Type: json\r\n\r\n%b" % (len(body), body)
    assert Decoder().feed(wire) == [{"a": "é"}]


@pytest.mark.parametrize(
    "wire",
    [
        b"hello\r\n\r\n",
        b"x" * 9000,
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 999999999999\r\n\r\n",
    ],
    ids=["no length", "endless header", "no object", "huge"],
)
def test_garbage_is_refused(wire):
    with pytest.raises(FramingError):
        Decoder().feed(wire)
