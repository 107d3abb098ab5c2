//! Finds the word that a user most likely meant, for the "did you mean" of errors and hints.

/// A candidate whose length differs from the word's by more than this is not worth an edit distance.
const MAX_LENGTH_DIFFERENCE: usize = 4;
/// Any word may have one typo. Each time its length grows by this many bytes, it may have one more.
const BYTES_PER_EXTRA_TYPO: usize = 5;

/// The candidate that a mistyped word most likely meant. Case does not count, and of equally near
/// candidates the first in alphabetical order wins.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let count_typos =
        |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    let (typos, nearest) = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= MAX_LENGTH_DIFFERENCE)
        .map(|candidate| (count_typos(candidate), candidate))
        .min()?;
    let max_typos = 1 + word.len() / BYTES_PER_EXTRA_TYPO;
    if typos <= max_typos {
        Some(nearest)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn a_longer_word_may_have_more_typos() {
        assert_eq!(closest("WITIN", ["when", "within"]), Some("within"));
        assert_eq!(closest("acoitn", ["action"]), Some("action"));
        assert_eq!(closest("rum", ["run"]), Some("run"));
        assert_eq!(closest("ram", ["run"]), None);
    }
}
