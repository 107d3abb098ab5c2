//! Masks passwords, tokens, keys and e-mail addresses in text that is meant to be shared.
//!
//! The analysis sees the real values, so masking changes no verdict. A secret is known by its shape or
//! by the name before it. Once known, it is masked wherever it stands, with or without that name.

mod known;
mod masker;
mod names;
mod recognition;
mod shapes;
mod urls;
mod words;

pub use known::Secrets;
pub use masker::Masker;
pub use urls::without_url_passwords;
