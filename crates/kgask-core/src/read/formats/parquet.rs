//! Parquet. Only the columns that are needed are decoded, a stretch of rows at a time.

use std::fmt::Write;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use crate::control::{Error, Result};
use crate::read::columns::Wanted;
use crate::read::input::Input;
use crate::read::record::{Record, Rows};

const ROWS_AT_ONCE: usize = 8192;

pub(super) struct Parquet {
    path: PathBuf,
    file: SerializedFileReader<File>,
    /// Each top-level column's name, and its place among the leaves if it is read.
    columns: Vec<(String, Option<usize>)>,
    next_group: usize,
    readers: Vec<Option<(ColumnReader, ColumnDescPtr)>>,
    /// For each column, its values in the current stretch, as the fields of a record.
    stretch: Vec<Record>,
    rows_in_stretch: usize,
    row_in_stretch: usize,
    line: u64,
}

/// The library panics on some damaged files, where it should fail.
fn reading<T>(path: &Path, work: impl FnOnce() -> ParquetResult<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".into())))
        .map_err(|cause| Error::io("read", path)(std::io::Error::other(cause)))
}

impl Parquet {
    pub fn new(input: Input, wanted: Wanted) -> Result<Self> {
        let (path, file) = (input.path.clone(), input.into_file()?);
        let file = reading(&path, || SerializedFileReader::new(file))?;
        let schema = file.metadata().file_metadata().schema_descr();
        let fields = schema.root_schema().get_fields();
        let headings = Record::of(0, fields.iter().map(|field| field.name()));
        let needed = wanted.under(&headings).or_else(|| wanted.numbered()).unwrap_or_default();
        let column = |(at, name): (usize, &str)| {
            let leaves: Vec<usize> =
                (0..schema.num_columns()).filter(|&leaf| schema.get_column_root_idx(leaf) == at).collect();
            let is_needed = leaves.len() == 1 && (fields.len() == 1 || needed.contains(&Some(at)));
            (name.to_owned(), is_needed.then(|| leaves[0]))
        };
        let columns: Vec<_> = headings.fields().enumerate().map(column).collect();
        let stretch = vec![Record::default(); columns.len()];
        Ok(Self {
            path,
            file,
            columns,
            next_group: 0,
            readers: Vec::new(),
            stretch,
            rows_in_stretch: 0,
            row_in_stretch: 0,
            line: 0,
        })
    }

    /// Decodes the next stretch, and returns its number of rows.
    fn decode(&mut self) -> ParquetResult<usize> {
        loop {
            let mut rows = 0;
            for (reader, values) in self.readers.iter_mut().zip(&mut self.stretch) {
                values.clear(0);
                let Some((reader, column)) = reader else { continue };
                let shown = |value: &dyn std::fmt::Display, text: &mut String| write!(text, "{value}").is_ok();
                match reader {
                    ColumnReader::ByteArrayColumnReader(reader) => decode(reader, column, values, |bytes, text| {
                        str::from_utf8(bytes.data()).map(|value| text.push_str(value.trim())).is_ok()
                    }),
                    ColumnReader::BoolColumnReader(reader) => {
                        decode(reader, column, values, |value, text| shown(value, text))
                    }
                    ColumnReader::Int32ColumnReader(reader) => {
                        decode(reader, column, values, |value, text| shown(value, text))
                    }
                    ColumnReader::Int64ColumnReader(reader) => {
                        decode(reader, column, values, |value, text| shown(value, text))
                    }
                    ColumnReader::DoubleColumnReader(reader) => {
                        decode(reader, column, values, |value, text| value.is_nan() || shown(value, text))
                    }
                    _ => Err(ParquetError::General(format!(
                        "the column {} holds neither text nor whole numbers",
                        column.path()
                    ))),
                }?;
                rows = rows.max(values.count());
            }
            if rows > 0 || self.next_group == self.file.num_row_groups() {
                return Ok(rows);
            }
            let group = self.file.get_row_group(self.next_group)?;
            let reader =
                |leaf: usize| Ok((group.get_column_reader(leaf)?, group.metadata().column(leaf).column_descr_ptr()));
            self.readers =
                self.columns.iter().map(|(_, leaf)| leaf.map(reader).transpose()).collect::<ParquetResult<_>>()?;
            self.next_group += 1;
        }
    }
}

/// Adds a field to `out` for each row. A null is empty, and a list has `|` between its values.
fn decode<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescPtr,
    out: &mut Record,
    show: impl Fn(&T::T, &mut String) -> bool,
) -> ParquetResult<()> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, levels) =
        reader.read_records(ROWS_AT_ONCE, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
    let (mut values, mut text) = (values.iter(), String::new());
    for level in 0..levels {
        let is_present = definitions.get(level).is_none_or(|&depth| depth == column.max_def_level());
        if is_present && !values.next().is_some_and(|value| show(value, &mut text)) {
            return Err(ParquetError::General(format!("the column {} is not UTF-8 text", column.path())));
        }
        if repetitions.get(level + 1).is_some_and(|&depth| depth > 0) {
            text.push('|');
        } else {
            out.push(&text);
            text.clear();
        }
    }
    Ok(())
}

impl Rows for Parquet {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if self.row_in_stretch == self.rows_in_stretch {
            (self.rows_in_stretch, self.row_in_stretch) = (reading(&self.path.clone(), || self.decode())?, 0);
            if self.rows_in_stretch == 0 {
                return Ok(false);
            }
        }
        self.line += 1;
        record.clear(self.line);
        self.stretch.iter().for_each(|values| record.push(values.field(self.row_in_stretch)));
        self.row_in_stretch += 1;
        Ok(true)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(0, self.columns.iter().map(|(name, _)| name.as_str())))
    }
}
