//! A seller: it registers with the directory, quotes prices, and sends what it sells to the mailbox.

use std::sync::mpsc::Sender;

use backtrail::trace::Level;

use crate::agents::{Agent, work};
use crate::market::Fault;
use crate::services::{DIRECTORY, MAILBOX};

pub struct Seller {
    /// Its books, each with a price if it has one.
    pub catalogue: Vec<(String, Option<u64>)>,
    pub fault: Option<Fault>,
    pub patience: u64,
    pub random: fastrand::Rng,
    pub ready: Sender<()>,
}

impl Seller {
    pub fn live(mut self, agent: &mut Agent) {
        if !agent.is_connected {
            return agent.log(
                Level::Error,
                "connectToSystem",
                "agent",
                "the name is taken",
            );
        }
        agent.info("connectToSystem", "agent", "");
        agent.send(DIRECTORY, "register", &[]);
        agent.receive(&["registered"], self.patience);
        agent.info("registerService", "yellowpage", "");
        agent.method = "addBookToCatalogue";
        for (book, price) in &self.catalogue {
            agent.info(
                "addBook",
                book,
                &format!(
                    "name: {book}{}",
                    price.map_or(String::new(), |price| format!(" price: {price}"))
                ),
            );
        }
        _ = self.ready.send(());
        while let Some(message) = agent.serve() {
            let (client, book) = (&message.from, &message.words[0]);
            if message.verb == "askPrice" {
                self.quote(agent, client, book);
            } else if !self.sell(agent, client, book) {
                return;
            }
        }
        agent.method = "takeDown";
        agent.info("isDestroyed", "yellowpage", "");
    }

    fn price(&self, wanted: &str) -> Option<u64> {
        self.catalogue.iter().find(|(book, _)| book == wanted)?.1
    }

    fn quote(&self, agent: &mut Agent, client: &str, book: &str) {
        agent.method = "receiveBudgetRequest";
        agent.info("receivedBudget", book, &format!("client: {client}"));
        let price = self.price(book).inspect(|price| {
            agent.info(
                "answeredBudget",
                book,
                &format!("client: {client} price: {price}"),
            )
        });
        agent.send(
            client,
            "price",
            &[&price.map_or(String::new(), |price| price.to_string())],
        );
    }

    /// Returns whether the seller is still alive.
    fn sell(&mut self, agent: &mut Agent, client: &str, book: &str) -> bool {
        agent.method = "receiveMsgToBuy";
        work(8);
        let about = format!("client: {client} title: {book}");
        agent.info("receivedBuy", book, &about);
        let Some(price) = self.price(book) else {
            agent.log(Level::Warning, "refuseSell", book, &about);
            agent.send(client, "refusal", &[]);
            return true;
        };
        self.catalogue.retain(|(other, _)| other != book);
        agent.info("removedBook", book, &about);
        agent.info("soldBook", book, &format!("{about} price: {price}"));
        agent.send(client, "confirmation", &[]);
        work(self.random.u64(8..16));
        match self
            .fault
            .take_if(|fault| *fault != Fault::SellerSlow)
            .or(self.fault)
        {
            Some(Fault::SellerDies) => {
                agent.method = "takeDown";
                agent.info("isDestroyed", "yellowpage", "");
                work(2);
                agent.log(Level::Error, "isDestroyed", "yellowpage", "");
                return false;
            }
            Some(Fault::SellerVanishes) => return false,
            Some(Fault::SellerForgets) => return true,
            Some(Fault::SellerStalls) => work(self.patience * 3 / 2),
            Some(Fault::SellerSlow) => work(self.patience / 4),
            _ => {}
        }
        agent.method = "sendBook";
        agent.info("sentBook", book, &format!("{about} to: {MAILBOX}"));
        agent.send(MAILBOX, "book", &[client, book]);
        true
    }
}
