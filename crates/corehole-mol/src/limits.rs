//! The sizes past which input is refused. Bytes are counted after decompression.

/// Atoms in one record.
pub const MAX_ATOMS: usize = 1_000_000;
/// Bytes in one line of text or one row of a table.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// Bytes in one record.
pub const MAX_RECORD_BYTES: usize = 128 << 20;
/// Columns of a table, or data fields of an SDF record.
pub const MAX_FIELDS: usize = 16_384;
/// Bytes that a gzip file may unpack to. It is streamed, so this bounds time and not memory.
pub const MAX_GZIP_BYTES: u64 = 256 << 30;
/// Bytes that an XLSX workbook, which is read whole, may unpack to.
pub const MAX_WORKBOOK_BYTES: usize = 256 << 20;
/// The size of a coordinate.
pub const MAX_COORDINATE_ANGSTROM: f64 = 1e8;
