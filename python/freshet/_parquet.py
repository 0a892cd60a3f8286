"""Opens Parquet files for the engine, which recognises them by their content."""

import pyarrow as pa
import pyarrow.parquet as pq


def open_parquet(path: bytes) -> tuple[pa.RecordBatchReader, int]:
    """The file's rows as a stream that holds little in memory, and their number."""
    file = pq.ParquetFile(pa.OSFile(path), pre_buffer=False, buffer_size=1 << 20)
    batches = file.iter_batches(batch_size=8192, use_threads=False)
    return pa.RecordBatchReader.from_batches(file.schema_arrow, batches), file.metadata.num_rows
