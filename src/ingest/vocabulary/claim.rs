//! One field's claim to a role, and the claims that follow from its name alone.
//! Where several fields claim one role, the strongest authority wins, and then the best rank.

use super::role::Role;
use crate::ingest::options::Options;
use crate::trace::quantity::Dimension;
use crate::trace::{Tag, fold_name};

/// The starts of the names of durations, which a unit may follow.
const DURATION_NAMES: [&str; 4] = ["duration", "dur", "elapsed", "latency"];

/// Who says that a field has a role. An earlier variant wins over a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Authority {
    /// `--map`.
    User,
    Producer,
    /// The tag's own name, or one of those that a selector may use for it.
    Standard,
    General,
    /// A general name that counts only in a span or a table.
    Contextual,
    /// The field is the message of an object inside the record, or its values look like times.
    Guess,
}

impl Authority {
    pub fn outranks(self, other: Self) -> bool {
        self < other
    }
}

/// That a field has a role, and on whose word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub role: Role,
    pub authority: Authority,
    /// The name's place among that authority's names for the role, where the best is first.
    pub rank: usize,
}

impl Claim {
    /// A claim by an authority's best name for the role.
    pub fn new(role: Role, authority: Authority) -> Self {
        Self {
            role,
            authority,
            rank: 0,
        }
    }

    /// The claim that `--map` or the standard tags give a name. It needs no vocabulary.
    pub fn of_name(folded_name: &str, options: &Options) -> Option<Self> {
        for map in &options.maps {
            if fold_name(&map.field.name) == folded_name {
                return Some(Self::new(Role::Tag(map.tag), Authority::User));
            }
        }
        if let Some(standard) = Tag::standard(folded_name) {
            return Some(Self {
                role: Role::Tag(standard.tag),
                authority: Authority::Standard,
                rank: standard.rank,
            });
        }
        if folded_name == "date" {
            return Some(Self::new(Role::Date, Authority::Standard));
        }
        None
    }

    /// Whether `--map` or a producer gives the field its role, and not just a common name.
    pub fn is_stated(self) -> bool {
        matches!(self.authority, Authority::User | Authority::Producer)
    }

    /// Whether the name is the first choice of the user, a producer or the standard tags.
    pub fn is_by_own_name(self) -> bool {
        let is_best_name = self.rank == 0;
        self.authority.outranks(Authority::General) && is_best_name
    }
}

/// The role that a name has by itself, whatever the record's other names are.
pub(in crate::ingest) fn role_of_name(name: &str, options: &Options) -> Option<Role> {
    let folded_name = fold_name(name);
    if let Some(claim) = Claim::of_name(&folded_name, options) {
        return Some(claim.role);
    }
    let general = options.vocabulary().general.fields.get(&folded_name)?;
    Some(general.role)
}

/// The unit, in nanoseconds, that a duration's folded name states, as `durationus` and
/// `elapsed(ms)` do.
pub(super) fn unit_in_duration_name(folded_name: &str) -> Option<f64> {
    let rest = DURATION_NAMES
        .iter()
        .find_map(|start| folded_name.strip_prefix(start))?;
    let unit = rest.trim_matches(['(', ')', '[', ']', '.']);
    if unit.is_empty() {
        return None;
    }
    // A name may have its unit in the singular, as `durationNano` has.
    Dimension::Duration
        .factor(unit)
        .or_else(|| Dimension::Duration.factor(&format!("{unit}s")))
}

#[cfg(test)]
mod tests {
    use super::unit_in_duration_name;

    #[test]
    fn a_duration_may_name_its_unit() {
        assert_eq!(unit_in_duration_name("durationus"), Some(1e3));
        assert_eq!(unit_in_duration_name("elapsed(ms)"), Some(1e6));
        assert_eq!(unit_in_duration_name("duration"), None);
        assert_eq!(unit_in_duration_name("durable"), None);
    }
}
