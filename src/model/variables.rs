//! Sets of a machine's variables. The monitor compares such sets for every event, so each is one
//! word with a bit for each variable.

/// A set of a machine's variables. Bit `n` stands for the variable with the number `n`.
pub type Variables = u64;

/// The set with no variable.
pub const NONE: Variables = 0;

/// The set of one variable.
#[inline]
pub const fn only(variable: usize) -> Variables {
    1 << variable
}

/// Whether a variable is in a set.
#[inline]
pub const fn contains(set: Variables, variable: usize) -> bool {
    set & only(variable) != NONE
}

/// The variables of `set` that are not in `others`.
#[inline]
pub const fn without(set: Variables, others: Variables) -> Variables {
    set & !others
}
