"""Makes a table of the batches that the engine hands over."""

import mmap
import tempfile
from typing import IO

import pyarrow as pa

MOST_BYTES_IN_MEMORY = 16 << 20


class Results:
    """A large table goes to a nameless temporary file, and is mapped from there, so it need not fit in memory."""

    def __init__(self, columns: dict[str, str]) -> None:
        self.schema = pa.schema(columns.items())
        self.batches: list[pa.RecordBatch] = []
        self.file: IO[bytes] | None = None
        self.writer: pa.RecordBatchStreamWriter | None = None

    def add(self, rows: int, columns: list[list[bytes]]) -> None:
        arrays = [
            pa.Array.from_buffers(field.type, rows, [pa.py_buffer(buffer) for buffer in buffers])
            for field, buffers in zip(self.schema, columns, strict=True)
        ]
        self.batches.append(pa.record_batch(arrays, schema=self.schema))
        if not self.writer and sum(batch.nbytes for batch in self.batches) > MOST_BYTES_IN_MEMORY:
            self.file = tempfile.TemporaryFile()  # noqa: SIM115 (It is closed with the table.)
            self.writer = pa.ipc.new_stream(self.file, self.schema)
        while self.writer and self.batches:
            self.writer.write_batch(self.batches.pop(0))

    def table(self) -> pa.Table:
        if not self.writer or not self.file:
            return pa.Table.from_batches(self.batches, self.schema)
        with self.file:
            self.writer.close()
            self.file.flush()
            mapped = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()
