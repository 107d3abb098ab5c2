//! Finds the word that a user most likely meant, for the "did you mean" of errors and hints.

/// A candidate whose length differs by more is not worth the cost of an edit distance.
const MAX_LENGTH_DIFFERENCE: usize = 4;
/// Any word may have one typo, and a longer word one more for each this many bytes.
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
