//! Online shopping: a customer's agent travels from mall to mall, and brings the lowest price home.
//! It follows the example of Saifan, Dingel, Bradbury and Posse (2011).

#[allow(dead_code, reason = "the platform also serves the marketplace")]
#[path = "../agents/mod.rs"]
mod agents;
#[path = "../agents/experiment.rs"]
mod experiment;
#[path = "../agents/mobile.rs"]
mod mobile;

use mobile::Aglet;

const MALLS: [&str; 3] = ["north", "east", "south"];
const PRICES: [&str; 3] = ["120", "95", "110"];
/// How many milliseconds the shopper waits for a price.
const TIMEOUT: u64 = 60;

fn customer(me: &mut Aglet, _: &str) -> Option<()> {
    for (name, price) in MALLS.into_iter().zip(PRICES) {
        me.log("opens", &format!("mall: {name} price: {price}"));
        me.create(
            ("MALL", name, &format!("{name}Site")),
            "created",
            price,
            mall,
        );
    }
    me.log("wants", "item: camera");
    me.create(("SHOPPER", "shopper", "home"), "created", "camera", shopper);
    let best = me.receive("result", None)?;
    me.log("learns", &format!("price: {}", best.words[0]));
    Some(())
}

fn mall(me: &mut Aglet, price: &str) -> Option<()> {
    let request = me.receive("ask", None)?;
    me.log("asked", &format!("item: {}", request.words[0]));
    (!me.is_silent()).then(|| {
        me.log("quotes", &format!("price: {price}"));
        me.reply(&request, "price", price);
    })
}

fn shopper(me: &mut Aglet, item: &str) -> Option<()> {
    let mut prices = Vec::new();
    for mall in me.proxies(&MALLS) {
        me.dispatch(&format!("{mall}Site"))?;
        me.log("asks", &format!("mall: {mall} item: {item}"));
        me.send(mall, "ask", item);
        let price = me
            .receive("price", Some(TIMEOUT))
            .and_then(|answer| answer.words[0].parse::<u64>().ok());
        me.log(
            "notes",
            &format!(
                "mall: {mall} price: {}",
                price.map_or("none".into(), |price| price.to_string())
            ),
        );
        prices.extend(price);
    }
    me.dispatch("home")?;
    let best = prices.into_iter().min()?.to_string();
    me.log("reports", &format!("price: {best}"));
    me.send("customer", "result", &best);
    Some(())
}

fn main() -> anyhow::Result<()> {
    experiment::main(("CUSTOMER", "customer", "home"), customer, &MALLS)
}
