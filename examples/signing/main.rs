//! Contract signing: a contract travels to each partner for a signature, and a notary checks it,
//! files a copy and tells the partners. It follows the example of Saifan, Dingel, Bradbury and Posse (2011).

#[allow(dead_code, reason = "the platform also serves the marketplace")]
#[path = "../agents/mod.rs"]
mod agents;
#[path = "../agents/experiment.rs"]
mod experiment;
#[path = "../agents/mobile.rs"]
mod mobile;

use mobile::Aglet;

const PARTNERS: [&str; 2] = ["alice", "bob"];
/// How many milliseconds the contract waits for a signature.
const TIMEOUT: u64 = 60;

fn notary(me: &mut Aglet, _: &str) -> Option<()> {
    for name in PARTNERS {
        me.log("invites", &format!("partner: {name}"));
        me.create(
            ("PARTNER", name, &format!("{name}Site")),
            "created",
            "",
            partner,
        );
    }
    me.log("drafts", "project: bridge");
    me.create(
        ("CONTRACT", "contract", "office"),
        "created",
        "bridge",
        contract,
    );
    let signatures = me.receive("signatures", None)?.words.remove(0);
    let outcome = if signatures == PARTNERS.len().to_string() {
        "valid"
    } else {
        "void"
    };
    me.log(
        "decides",
        &format!("signatures: {signatures} outcome: {outcome}"),
    );
    me.notify_all(&PARTNERS, "outcome", outcome);
    Some(())
}

fn partner(me: &mut Aglet, _: &str) -> Option<()> {
    let request = me.receive("sign", None)?;
    me.log("reads", &format!("project: {}", request.words[0]));
    if !me.is_silent() {
        me.log("signs", "");
        me.reply(&request, "signature", &me.name());
    }
    let outcome = me.receive("outcome", None)?;
    me.log("learns", &format!("outcome: {}", outcome.words[0]));
    Some(())
}

fn contract(me: &mut Aglet, project: &str) -> Option<()> {
    let mut signatures = 0;
    for partner in me.proxies(&PARTNERS) {
        me.dispatch(&format!("{partner}Site"))?;
        me.log(
            "presents",
            &format!("partner: {partner} project: {project}"),
        );
        me.send(partner, "sign", project);
        let is_signed = me
            .receive("signature", Some(TIMEOUT))
            .is_some_and(|answer| answer.words[0] == partner);
        me.log("notes", &format!("partner: {partner} signed: {is_signed}"));
        signatures += usize::from(is_signed);
    }
    me.dispatch("office")?;
    me.create(("COPY", "copy", "office"), "cloned", project, copy);
    me.log("reports", &format!("signatures: {signatures}"));
    me.send("notary", "signatures", &signatures.to_string());
    Some(())
}

fn copy(me: &mut Aglet, project: &str) -> Option<()> {
    me.dispatch("archive")?;
    me.log("filed", &format!("project: {project}"));
    Some(())
}

fn main() -> anyhow::Result<()> {
    experiment::main(("NOTARY", "notary", "office"), notary, &PARTNERS)
}
