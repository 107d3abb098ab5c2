//! Masks the secrets in each part of a report, or leaves them if the user wants them kept. All parts
//! share one numbering, so a value has the same placeholder in a chart as in the text.

use std::borrow::Cow;
use std::cell::RefCell;

use crate::frame::Frame;
use crate::output::secrets::{Masker, Secrets};
use crate::plot::Picture;

pub(super) struct Masking {
    /// `None` if secrets are kept. It is in a `RefCell` because a template has only `&self`.
    masker: Option<RefCell<Masker>>,
}

impl Masking {
    pub fn new(secrets: Option<Secrets>) -> Self {
        Self {
            masker: secrets.map(Masker::new).map(RefCell::new),
        }
    }

    /// A role is an agent's name without some digits, so it gives away a secret in that name.
    pub fn mask_roles_of_secrets(&self, frame: &Frame) {
        let Some(masker) = &self.masker else {
            return;
        };
        for (agent, number) in frame.agents().names().zip(0..) {
            let role = frame.roles().name(frame.role_of_agent(number));
            masker.borrow_mut().add_derived(role, agent);
        }
    }

    /// How many different values have been masked.
    pub fn count(&self) -> usize {
        match &self.masker {
            Some(masker) => masker.borrow().count(),
            None => 0,
        }
    }

    pub fn mask_text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match &self.masker {
            Some(masker) => masker.borrow_mut().mask(text).into(),
            None => text.into(),
        }
    }

    pub fn mask_labels(&self, picture: &mut Picture) {
        picture.change_texts(|text| self.mask_text(text).into_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_has_one_placeholder_in_every_text() {
        let masking = Masking::new(Some(Secrets::default()));
        assert_eq!(
            masking.mask_text("token=abc1 pwd=xyz2"),
            "token=[secret-1] pwd=[secret-2]"
        );
        assert_eq!(masking.mask_text("pwd=xyz2"), "pwd=[secret-2]");
        assert_eq!(masking.count(), 2);
    }

    #[test]
    fn secrets_can_be_kept() {
        let masking = Masking::new(None);
        assert_eq!(masking.mask_text("pwd=xyz2"), "pwd=xyz2");
        assert_eq!(masking.count(), 0);
    }
}
