//! SQL on the timeline, run by polars on a frame named `events`.

use polars::prelude::{DataFrame, DataType, IntoLazy};
use polars::sql::SQLContext;
use regex::Regex;

use crate::Result;
use crate::trace::{Field, Tag, number};

/// The fields that a statement may name, and whether it has a `*` that may stand for all.
pub fn fields_in(statement: &str) -> (Vec<Field>, bool) {
    let token = Regex::new(r#"'(?:[^']|'')*'|"([^"]+)"|([\p{L}_]\w*)|\(\s*\*\s*\)|(\*)"#)
        .expect("the pattern is valid");
    let (mut fields, mut has_star) = (Vec::<Field>::new(), false);
    for found in token.captures_iter(statement) {
        has_star |= found.get(3).is_some() || found[0].eq_ignore_ascii_case("columns");
        let field = found
            .get(1)
            .or(found.get(2))
            .and_then(|name| Field::parse(name.as_str()).ok());
        fields.extend(field.filter(|field| !fields.contains(field)));
    }
    (fields, has_star)
}

/// Runs a statement. A tag whose values are all numbers is a numeric column, but for the names and
/// texts among the standard tags.
pub fn run(statement: &str, mut events: DataFrame) -> Result<DataFrame> {
    for name in events.get_column_names_owned() {
        let column = events.column(&name)?;
        let tag = Tag::named(&name);
        let may_be_numeric = !tag.is_standard() || tag == Tag::LINE;
        let Some(texts) = column
            .str()
            .ok()
            .filter(|_| may_be_numeric && column.null_count() < column.len())
        else {
            continue;
        };
        // `007` is an id, and so is a number with more digits than a float keeps.
        let is_number = |text: &str| {
            number::parse(text).is_some()
                && !text.contains(['e', 'E', '+'])
                && (!text.starts_with('0') || text == "0" || text.starts_with("0."))
        };
        if texts
            .iter()
            .flatten()
            .all(|text| is_number(text) && (text.contains('.') || text.parse::<i64>().is_ok()))
        {
            let is_whole = texts.iter().flatten().all(|text| !text.contains('.'));
            events.with_column(column.strict_cast(if is_whole {
                &DataType::Int64
            } else {
                &DataType::Float64
            })?)?;
        }
    }
    let mut context = SQLContext::new();
    context.register("events", events.lazy());
    Ok(context.execute(statement)?.collect()?)
}
