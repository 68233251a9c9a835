//! Rows as a file of the format that its name ends in.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::{Cell, Format, Holds, Sheet};
use crate::base::files::Output;
use crate::base::setting::Setting;
use crate::{Error, Result};

const ROWS_PER_GROUP: usize = 1 << 16;

/// The last part of a file's name, in lower case.
pub(crate) fn ending_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Writes `rows` as they come to a `.parquet`, `.tsv`, `.csv` or `.xlsx` file, which appears only when it is whole.
pub fn write_file<E: From<Error>>(
    path: &Path,
    columns: &[(&str, Holds)],
    rows: impl Iterator<Item = Result<Vec<Cell>, E>>,
) -> Result<(), E> {
    let format = match ending_of(path).as_str() {
        "parquet" => None,
        "tsv" => Some(Format::Tsv),
        "csv" => Some(Format::Csv),
        "xlsx" => Some(Format::Xlsx),
        _ => {
            return Err(
                Error::setting(Setting::Out, "the file's name must end in .parquet, .tsv, .csv or .xlsx").into()
            );
        }
    };
    let mut failure = None;
    let written = Output::new(path)?.write(|out| {
        let rows = rows.map_while(|row| row.map_err(|error| failure = Some(error)).ok());
        match format {
            None => write_parquet(out, columns, rows).map_err(io::Error::other)?,
            Some(format) => {
                let mut sheet = Sheet::new(out, format, &columns.iter().map(|column| column.0).collect::<Vec<_>>())?;
                sheet.write(&(), || rows)?;
                sheet.finish()?;
            }
        }
        if failure.is_some() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    });
    failure.map_or(written.map_err(E::from), Err)
}

fn write_parquet(
    out: &mut (dyn Write + Send),
    columns: &[(&str, Holds)],
    mut rows: impl Iterator<Item = Vec<Cell>>,
) -> ParquetResult<()> {
    let field = |&(name, holds): &(&str, Holds)| {
        let physical = [Physical::BYTE_ARRAY, Physical::INT64, Physical::DOUBLE, Physical::FLOAT, Physical::BOOLEAN]
            [holds as usize];
        let builder = Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
        builder.with_logical_type((holds == Holds::Text).then_some(LogicalType::String)).build().map(Arc::new)
    };
    let schema =
        Type::group_type_builder("rows").with_fields(columns.iter().map(field).collect::<Result<_, _>>()?).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(out, schema.into(), properties.into())?;
    while let group @ [_, ..] = &rows.by_ref().take(ROWS_PER_GROUP).collect::<Vec<_>>()[..] {
        let mut of_group = writer.next_row_group()?;
        for (at, (_, holds)) in columns.iter().enumerate() {
            let (column, cells) =
                (of_group.next_column()?.expect("the schema has it"), group.iter().map(|row| &row[at]));
            macro_rules! write_as {
                ($type:ty, $pattern:pat => $value:expr) => {
                    write_column::<$type>(
                        column,
                        cells.map(|cell| if let $pattern = cell { Some($value) } else { None }),
                    )?
                };
            }
            match holds {
                Holds::Text => write_as!(ByteArrayType, Cell::Text(text) => text.as_str().into()),
                Holds::Count => write_as!(Int64Type, Cell::Count(count) => *count as i64),
                Holds::Number => write_as!(DoubleType, Cell::Number(number) => *number),
                Holds::Score => write_as!(FloatType, Cell::Score(score) => *score),
                Holds::Flag => write_as!(BoolType, Cell::Flag(flag) => *flag),
            }
        }
        of_group.close()?;
    }
    writer.close().map(drop)
}

fn write_column<T: DataType>(
    mut column: SerializedColumnWriter,
    cells: impl Iterator<Item = Option<T::T>>,
) -> ParquetResult<()> {
    let mut present = Vec::new();
    let values: Vec<T::T> = cells.inspect(|cell| present.push(i16::from(cell.is_some()))).flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&present), None)?;
    column.close()
}
