//! Parquet. Only the columns that are needed are decoded, a stretch of rows at a time.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::input::read::columns::Wanted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, Rows, SPOILED};
use crate::input::read::truth_words::is_denial_heading;
use crate::{Error, Result};

const ROWS_AT_ONCE: usize = 8192;

pub(super) struct Parquet {
    path: PathBuf,
    file: SerializedFileReader<File>,
    /// Each leaf's heading, and its number if it is read.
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
        let names = headings(schema.columns());
        let needed = wanted.under(&Record::of(0, names.iter().map(String::as_str))).filter(|_| !wanted.needs_others);
        let column = |(leaf, name): (usize, String)| {
            // Short columns of flags and qualifiers can deny a row, and a column of JSON can hold any of those.
            let may_matter = is_denial_heading(&name) || name == "properties";
            (name, (may_matter || needed.as_ref().is_none_or(|needed| needed.contains(&Some(leaf)))).then_some(leaf))
        };
        let columns: Vec<_> = names.into_iter().enumerate().map(column).collect();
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
                let (column, unreadable) = (&**column, || format!("{SPOILED}neither text nor a number"));
                match reader {
                    ColumnReader::ByteArrayColumnReader(reader) => decode(reader, column, values, |bytes| {
                        of_bytes(column, bytes.data()).unwrap_or_else(unreadable)
                    }),
                    ColumnReader::FixedLenByteArrayColumnReader(reader) => decode(reader, column, values, |bytes| {
                        of_bytes(column, bytes.data()).unwrap_or_else(unreadable)
                    }),
                    ColumnReader::BoolColumnReader(reader) => decode(reader, column, values, bool::to_string),
                    ColumnReader::Int32ColumnReader(reader) => {
                        decode(reader, column, values, |&it| of_integer(column, it.into(), it.cast_unsigned().into()))
                    }
                    ColumnReader::Int64ColumnReader(reader) => {
                        decode(reader, column, values, |&it| of_integer(column, it, it.cast_unsigned()))
                    }
                    ColumnReader::Int96ColumnReader(reader) => {
                        decode(reader, column, values, |time| Field::TimestampMillis(time.to_millis()).to_string())
                    }
                    ColumnReader::FloatColumnReader(reader) => {
                        decode(reader, column, values, |it| if it.is_nan() { String::new() } else { it.to_string() })
                    }
                    ColumnReader::DoubleColumnReader(reader) => {
                        decode(reader, column, values, |it| if it.is_nan() { String::new() } else { it.to_string() })
                    }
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

/// A heading for each leaf: the names on its path, without those that only wrap a list, and without `properties` where
/// the rest is no other column's heading.
fn headings(leaves: &[ColumnDescPtr]) -> Vec<String> {
    const WRAPPERS: [&str; 5] = ["list", "element", "item", "array", "bag"];
    let whole = |leaf: &ColumnDescPtr| {
        let parts = leaf.path().parts().iter().enumerate();
        let named = parts.filter(|&(depth, part)| depth == 0 || !WRAPPERS.contains(&part.as_str()));
        named.map(|(_, part)| part.as_str()).collect::<Vec<_>>().join(".")
    };
    let all: Vec<String> = leaves.iter().map(whole).collect();
    let shortened = |heading: &String| {
        let inner = heading.strip_prefix("properties.").filter(|inner| all.iter().all(|other| other != inner));
        inner.unwrap_or(heading).to_owned()
    };
    all.iter().map(shortened).collect()
}

/// What a stored integer stands for, given both ways to read its bits.
fn of_integer(column: &ColumnDescriptor, signed: i64, unsigned: u64) -> String {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::UINT_8 | ConvertedType::UINT_16 | ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => {
            unsigned.to_string()
        }
        (ConvertedType::DECIMAL, _) => decimal(signed.into(), column.type_scale()),
        (ConvertedType::DATE, _) => Field::Date(signed as i32).to_string(),
        (_, Some(LogicalType::Timestamp(time))) => {
            let per_millisecond = match time.unit {
                TimeUnit::MILLIS => 1,
                TimeUnit::MICROS => 1000,
                TimeUnit::NANOS => 1_000_000,
            };
            Field::TimestampMillis(signed.div_euclid(per_millisecond)).to_string()
        }
        _ => signed.to_string(),
    }
}

fn of_bytes(column: &ColumnDescriptor, bytes: &[u8]) -> Option<String> {
    if column.converted_type() != ConvertedType::DECIMAL {
        return str::from_utf8(bytes).ok().map(|text| text.trim().into());
    }
    let mut whole = [if *bytes.first()? < 0x80 { 0 } else { 0xff }; 16];
    whole[16_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Some(decimal(i128::from_be_bytes(whole), column.type_scale()))
}

/// `digits` with a point before the last `scale` of them.
fn decimal(digits: i128, scale: i32) -> String {
    let (sign, scale) = (if digits < 0 { "-" } else { "" }, scale.clamp(0, 80) as usize);
    let text = format!("{:01$}", digits.unsigned_abs(), scale + 1);
    let (whole, fraction) = text.split_at(text.len() - scale);
    if scale == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}

/// Adds a field to `out` for each row. A null is empty, and a list has `|` between its values.
fn decode<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    out: &mut Record,
    show: impl Fn(&T::T) -> String,
) -> ParquetResult<()> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, levels) =
        reader.read_records(ROWS_AT_ONCE, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
    let (mut values, mut text) = (values.iter(), String::new());
    for level in 0..levels {
        let is_present = definitions.get(level).is_none_or(|&depth| depth == column.max_def_level());
        if is_present {
            text.extend(values.next().map(&show));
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
