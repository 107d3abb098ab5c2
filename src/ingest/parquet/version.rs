//! The mark of the Parquet files that this program writes: a version of the format in the file's
//! metadata. A file without it is read as any table.

/// The key, in a file's metadata, of the version of our format.
pub const VERSION_KEY: &str = "backtrail.format";
/// The version that is written. Every earlier one is read.
pub const VERSION: u32 = 1;

/// Fails for a file that a later release wrote.
pub(super) fn check(version: &str) -> Result<(), String> {
    match version.parse::<u32>() {
        Ok(number) if number <= VERSION => Ok(()),
        _ => Err(format!(
            "written in format {version} by a newer backtrail; this one reads up to {VERSION}"
        )),
    }
}
