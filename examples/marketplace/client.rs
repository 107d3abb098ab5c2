//! A client: it finds the sellers, buys from the cheapest, and waits for the book.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use backtrail::trace::Level;

use crate::agents::{Agent, work};
use crate::services::DIRECTORY;

/// What a client is to do. `after` is how many milliseconds it waits first.
pub enum Errand {
    Search {
        book: String,
    },
    Buy {
        book: String,
        after: u64,
    },
    Order {
        book: String,
        seller: String,
        after: u64,
    },
}

pub struct Client {
    pub errand: Errand,
    pub patience: u64,
    pub has_failed: Arc<AtomicBool>,
}

impl Client {
    pub fn live(self, agent: &mut Agent) {
        if let Errand::Buy { after, .. } | Errand::Order { after, .. } = self.errand {
            work(after);
        }
        agent.info("connectToSystem", "agent", "");
        match &self.errand {
            Errand::Search { book } => self.search(agent, book).map(drop),
            Errand::Order { book, seller, .. } => self.order(agent, book, seller),
            Errand::Buy { book, .. } => self
                .search(agent, book)
                .and_then(|sellers| self.choose(agent, book, &sellers))
                .and_then(|seller| self.order(agent, book, &seller)),
        };
        agent.method = "takeDown";
        agent.info("isDestroyed", "agent", "");
    }

    #[track_caller]
    fn fail<T>(&self, agent: &mut Agent, action: &str, resource: &str, message: &str) -> Option<T> {
        self.has_failed.store(true, Ordering::Relaxed);
        agent.log(Level::Error, action, resource, message);
        None
    }

    fn search(&self, agent: &mut Agent, book: &str) -> Option<Vec<String>> {
        agent.info("searchBook", book, &format!("book: {book}"));
        agent.send(DIRECTORY, "search", &[]);
        let Some(list) = agent.receive(&["sellers"], self.patience) else {
            return self.fail(agent, "receiveListFromDF", "yellowpage", "no answer");
        };
        agent.info(
            "receiveListFromDF",
            "yellowpage",
            &format!("sellers: {}", list.words.len()),
        );
        Some(list.words)
    }

    fn choose(&self, agent: &mut Agent, book: &str, sellers: &[String]) -> Option<String> {
        agent.method = "buyBook";
        agent.info("askPrice", book, &format!("sellers: {}", sellers.len()));
        for seller in sellers {
            agent.send(seller, "askPrice", &[book]);
        }
        let mut offers = Vec::new();
        while let Some(answer) = (offers.len() < sellers.len())
            .then(|| agent.receive(&["price"], self.patience / 2))
            .flatten()
        {
            let price = answer.words[0].parse::<u64>().ok();
            price.inspect(|price| {
                agent.info(
                    "receivedBudget",
                    book,
                    &format!("seller: {} price: {price}", answer.from),
                )
            });
            offers.push(price.map(|price| (price, answer.from)));
        }
        let Some((price, seller)) = offers.into_iter().flatten().min() else {
            return self.fail(agent, "selectBestPrice", book, "no offer");
        };
        agent.info(
            "selectBestPrice",
            book,
            &format!("seller: {seller} price: {price}"),
        );
        Some(seller)
    }

    fn order(&self, agent: &mut Agent, book: &str, seller: &str) -> Option<()> {
        agent.method = "buyBook";
        agent.info("askBuy", book, &format!("seller: {seller}"));
        agent.send(seller, "buy", &[book]);
        match agent
            .receive(&["confirmation", "refusal"], self.patience)
            .map(|answer| answer.verb)
        {
            None => return self.fail(agent, "receivedSaleConfirmation", book, "no answer"),
            Some("confirmation") => agent.info(
                "receivedSaleConfirmation",
                book,
                &format!("seller: {seller}"),
            ),
            Some(_) => {
                work(40);
                agent.log(
                    Level::Warning,
                    "receivedBook",
                    book,
                    &format!("book: {book} is unavailable"),
                );
                return None;
            }
        }
        agent.method = "getBookInPostOffice";
        match agent.receive(&["delivery"], self.patience) {
            Some(_) => {
                Some(()).inspect(|()| agent.info("receivedBook", book, &format!("book: {book}")))
            }
            None => self.fail(agent, "receivedBook", book, &format!("book: {book}")),
        }
    }
}
