import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tabwitness.server.framing import LARGEST_OUT, Wire


@settings(max_examples=25)
@given(st.text(min_size=1, max_size=5), st.integers(-3, 3) | st.just(LARGEST_OUT))
def test_any_text_crosses_in_frames_that_chrome_accepts(unit, over):
    text = json.dumps(unit * ((LARGEST_OUT + over) // len(unit.encode())), ensure_ascii=False)
    pipe = io.BytesIO()
    wire = Wire(pipe, pipe)
    wire.write(text)
    pipe.seek(0)
    frames = list(iter(wire.read, None))
    assert max(map(len, frames)) <= LARGEST_OUT
    if frames != [text.encode()]:
        chunks = [json.loads(frame) for frame in frames]
        assert "".join(chunk["text"] for chunk in chunks) == text
        assert [chunk["last"] for chunk in chunks] == [False] * (len(chunks) - 1) + [True]
