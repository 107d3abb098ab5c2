//! Tells the predictor, and no other program, where libtorch is.

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    if std::env::var_os("CARGO_FEATURE_PREDICT").is_none() {
        return;
    }
    // An unpacked archive or an installed copy has the libraries beside it; a build finds them where they were built.
    let built = std::env::var("LIBTORCH").map(|folder| format!("{folder}/lib"));
    for folder in ["$ORIGIN/../lib/backtrail".to_owned()]
        .into_iter()
        .chain(built)
    {
        println!("cargo::rustc-link-arg-bin=backtrail-predict=-Wl,-rpath,{folder}");
    }
    // The older kind of path also serves the libraries that libtorch itself needs.
    println!("cargo::rustc-link-arg-bin=backtrail-predict=-Wl,--disable-new-dtags");
}
