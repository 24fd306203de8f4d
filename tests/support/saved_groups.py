"""Reads which Saved Tab Groups a young profile holds, which is how a leftover chip is detected.

They are rows in a LevelDB whose log has not been compacted yet, so replaying the log gives them:
https://github.com/google/leveldb/blob/main/doc/log_format.md
"""

import io

BLOCK = 32_768
HEADER = 7
ENDS_A_BATCH = (1, 4)
BATCH_HEADER = 12


def _batches(log):
    batch, at = b"", 0
    while at + HEADER <= len(log):
        if (left := BLOCK - at % BLOCK) < HEADER:
            at += left
            continue
        size, kind = int.from_bytes(log[at + 4 : at + 6], "little"), log[at + 6]
        batch += log[at + HEADER : at + HEADER + size]
        at += HEADER + size
        if kind in ENDS_A_BATCH:
            yield io.BytesIO(batch[BATCH_HEADER:])
            batch = b""


def _sized(stream):
    size = 0
    for shift in range(0, 35, 7):
        (byte,) = stream.read(1)
        size += (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return stream.read(size)


def saved_groups(user_data):
    """The stored rows of the groups that bear our name. A live group has one too."""
    folder = user_data / "Default/Sync Data/LevelDB"
    assert not any(folder.glob("*.ldb")), "the log was compacted"
    rows = {}
    for log in sorted(folder.glob("*.log")):
        for batch in _batches(log.read_bytes()):
            while operation := batch.read(1):
                key = _sized(batch)
                rows[key] = _sized(batch) if operation == b"\x01" else b""
    return [
        row
        for key, row in rows.items()
        if key.startswith(b"saved_tab_group-dt-") and b"Tabwitness" in row
    ]
