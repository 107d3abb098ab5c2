//! The two agents that the others share: the directory of sellers, and the mailbox.

use backtrail::trace::Level;

use crate::agents::{Agent, work};
use crate::market::Fault;

pub const DIRECTORY: &str = "df";
pub const MAILBOX: &str = "mailbox";

pub fn directory(agent: &mut Agent, mut fault: Option<Fault>) {
    agent.info("connectToSystem", "agent", "");
    agent.method = "serve";
    let mut sellers = Vec::new();
    while let Some(message) = agent.serve() {
        let from = message.from;
        if message.verb == "register" {
            agent.info("registeredSeller", "yellowpage", &format!("seller: {from}"));
            agent.send(&from, "registered", &[]);
            sellers.push(from);
            continue;
        }
        agent.info("receivedSearch", "yellowpage", &format!("client: {from}"));
        work(3);
        match fault.take() {
            Some(Fault::DirectoryDies) => {
                return agent.log(Level::Error, "isDestroyed", "yellowpage", "");
            }
            Some(Fault::DirectoryIgnores) => continue,
            _ => agent.info(
                "answeredSearch",
                "yellowpage",
                &format!("client: {from} sellers: {}", sellers.len()),
            ),
        }
        agent.send(
            &from,
            "sellers",
            &sellers.iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
    agent.method = "takeDown";
    agent.info("isDestroyed", "agent", "");
}

pub fn mailbox(agent: &mut Agent, mut fault: Option<Fault>) {
    agent.info("connectToSystem", "agent", "");
    agent.method = "serve";
    while let Some(parcel) = agent.serve() {
        let (client, book) = (&parcel.words[0], &parcel.words[1]);
        agent.info(
            "storedBook",
            book,
            &format!("client: {client} seller: {}", parcel.from),
        );
        work(20);
        if fault.take() != Some(Fault::MailboxLoses) {
            agent.info("deliveredBook", book, &format!("client: {client}"));
            agent.send(client, "delivery", &[]);
        }
    }
    agent.method = "takeDown";
    agent.info("isDestroyed", "agent", "");
}
