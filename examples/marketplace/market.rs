//! Sets the scene: which agents there are, what they stock and want, and who misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crate::agents::{Platform, work};
use crate::client::{Client, Errand};
use crate::seller::Seller;
use crate::services::{self, DIRECTORY, MAILBOX};

/// A way in which one agent misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Fault {
    /// A seller dies after confirming a sale, and logs its death.
    SellerDies,
    /// The same, and it logs nothing.
    SellerVanishes,
    /// A seller confirms a sale and never sends the book.
    SellerForgets,
    /// A seller sends a book after the client has given up.
    SellerStalls,
    /// A seller takes much longer to send each book, but is in time.
    SellerSlow,
    /// The directory dies on a search.
    DirectoryDies,
    /// The directory takes a search and never answers it.
    DirectoryIgnores,
    /// The mailbox loses a book, and logs nothing.
    MailboxLoses,
}

/// How a run came out.
pub struct Ending {
    /// Whether a client logged an error.
    pub has_failed: bool,
    pub culprit: Option<String>,
}

/// A market that is open.
pub struct Market {
    platform: Platform,
    random: fastrand::Rng,
    patience: u64,
    fault: Option<Fault>,
    culprit: Option<String>,
    has_failed: Arc<AtomicBool>,
    /// The agents that serve until they are stopped.
    servers: Vec<(String, JoinHandle<()>)>,
}

impl Market {
    pub fn open(platform: Platform, seed: u64, patience: u64, fault: Option<Fault>) -> Self {
        Self {
            platform,
            random: fastrand::Rng::with_seed(seed),
            patience,
            fault,
            culprit: None,
            has_failed: Arc::default(),
            servers: Vec::new(),
        }
    }

    fn start_services(&mut self) {
        let fault = self.fault;
        self.culprit = match fault {
            Some(Fault::DirectoryDies | Fault::DirectoryIgnores) => Some(DIRECTORY.into()),
            Some(Fault::MailboxLoses) => Some(MAILBOX.into()),
            _ => None,
        };
        let directory = self
            .platform
            .start(("DF", "DirectoryAgent"), DIRECTORY, move |agent| {
                services::directory(agent, fault)
            });
        let mailbox = self
            .platform
            .start(("MAILBOX", "MailboxAgent"), MAILBOX, move |agent| {
                services::mailbox(agent, fault)
            });
        self.servers
            .extend([(DIRECTORY.into(), directory), (MAILBOX.into(), mailbox)]);
    }

    /// Starts a seller with books and their prices, and waits until it is ready.
    fn add_seller(&mut self, name: &str, catalogue: &[(String, Option<u64>)], is_faulty: bool) {
        let (ready, is_ready) = std::sync::mpsc::channel();
        let fault = self.fault.filter(|_| is_faulty && self.culprit.is_none());
        self.culprit = self.culprit.take().or(fault.map(|_| name.into()));
        let seller = Seller {
            catalogue: catalogue.to_vec(),
            fault,
            patience: self.patience,
            random: self.random.fork(),
            ready,
        };
        self.servers.push((
            name.into(),
            self.platform
                .start(("SELLER", "SellerAgent"), name, move |agent| {
                    seller.live(agent)
                }),
        ));
        _ = is_ready.recv();
    }

    /// Lets clients run their errands at the same time.
    fn shop(&mut self, errands: Vec<(String, Errand)>) {
        let start = |(name, errand): (String, Errand)| {
            let client = Client {
                errand,
                patience: self.patience,
                has_failed: self.has_failed.clone(),
            };
            self.platform
                .start(("CLIENT", "ClientAgent"), &name, move |agent| {
                    client.live(agent)
                })
        };
        // All clients start before any is waited for.
        let clients: Vec<_> = errands.into_iter().map(start).collect();
        for client in clients {
            _ = client.join();
        }
    }

    fn close(self) -> Ending {
        for (name, thread) in self.servers.into_iter().rev() {
            self.platform.send("", &name, "stop", &[]);
            _ = thread.join();
        }
        Ending {
            has_failed: self.has_failed.load(Ordering::Relaxed),
            culprit: self.culprit,
        }
    }

    /// Each client wants a book that every seller has, at a price of its own.
    pub fn trade(mut self, sellers: u64, clients: u64) -> Ending {
        self.start_services();
        let (faulty, bargain) = (self.random.u64(1..=sellers), self.random.u64(1..=clients));
        for seller in 1..=sellers {
            // The faulty seller is the cheapest for one book, so that its fault shows.
            let price = |book| {
                Some(if (seller, book) == (faulty, bargain) {
                    5
                } else {
                    self.random.u64(10..40)
                })
            };
            let catalogue: Vec<_> = (1..=clients)
                .map(|book| format!("book{book}"))
                .zip((1..=clients).map(price))
                .collect();
            self.add_seller(&format!("seller{seller}"), &catalogue, seller == faulty);
        }
        let errand = |client| {
            (
                format!("client{client}"),
                Errand::Buy {
                    book: format!("book{client}"),
                    after: client * 40 + self.random.u64(0..30),
                },
            )
        };
        let errands = (1..=clients).map(errand).collect();
        self.shop(errands);
        self.close()
    }

    /// The load test: at each step only the newest seller has the books that the clients want.
    pub fn sweep(mut self, most: u64) -> Ending {
        const PURCHASES: u64 = 3;
        self.start_services();
        let is_step = |sellers: u64| {
            [1, 2, 5, 10, 20, 35].contains(&sellers)
                || sellers.is_multiple_of(50)
                || sellers == most
        };
        for sellers in 1..=most {
            let books: Vec<u64> = (0..PURCHASES * u64::from(is_step(sellers)))
                .map(|purchase| sellers * 10 + purchase)
                .collect();
            self.add_seller(
                &format!("seller{sellers}"),
                &books
                    .iter()
                    .map(|book| (format!("book{book}"), Some(10)))
                    .collect::<Vec<_>>(),
                false,
            );
            books.iter().for_each(|book| {
                self.shop(vec![(
                    format!("client{book}"),
                    Errand::Buy {
                        book: format!("book{book}"),
                        after: 0,
                    },
                )])
            });
        }
        self.close()
    }

    /// One of the nine test cases of the paper's table 1.
    pub fn play_case(mut self, case: u8) -> Ending {
        self.fault = [(5, Fault::DirectoryDies), (7, Fault::SellerDies)]
            .iter()
            .find(|(own, _)| *own == case)
            .map(|(_, fault)| *fault);
        self.start_services();
        let stock = match case {
            1 | 2 | 4 | 5 => vec![],
            9 => vec![("book2".to_owned(), None)],
            _ => vec![("book1".to_owned(), Some(10))],
        };
        self.add_seller(if case == 7 { "sellerM" } else { "seller1" }, &stock, true);
        let order = |book: &str, after| Errand::Order {
            book: book.into(),
            seller: "seller1".into(),
            after,
        };
        let errands = match case {
            4 | 5 => vec![Errand::Search {
                book: "book1".into(),
            }],
            6 | 7 => vec![Errand::Buy {
                book: "book1".into(),
                after: 0,
            }],
            8 => vec![order("book1", 0), order("book1", 3)],
            9 => vec![order("book2", 0)],
            _ => vec![],
        };
        if case == 2 {
            self.add_seller("seller1", &[], false);
            self.servers.pop().map(|(_, refused)| refused.join());
        }
        work(5);
        self.shop(
            (1..)
                .map(|client| format!("client{client}"))
                .zip(errands)
                .collect(),
        );
        self.close()
    }
}
