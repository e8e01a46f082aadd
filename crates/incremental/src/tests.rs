use std::collections::BTreeMap;

use crate::{Index, Input, Pass, Step};

/// Sums prices by shelf, then says whether each shelf is dear.
#[derive(Default)]
struct Shop {
    shelf_of: Input<&'static str, char>,
    prices: Input<&'static str, u32>,
    shelves: Index<char, &'static str>,
    totals: Step<char, u32>,
    dear: Step<char, bool>,
}

impl Shop {
    fn stocked() -> Self {
        let mut shop = Self::default();
        for (item, shelf, price) in [("tea", 'a', 3), ("jam", 'a', 4), ("ham", 'b', 20)] {
            shop.shelf_of.set(item, Some(shelf));
            shop.prices.set(item, Some(price));
        }
        assert_eq!(shop.update(), BTreeMap::from([("total", 2), ("dear", 2)]));
        shop
    }

    fn update(&mut self) -> BTreeMap<&'static str, usize> {
        let mut pass = Pass::default();
        self.shelf_of.commit(&mut pass);
        self.prices.commit(&mut pass);
        self.shelves.follow(&mut pass, &self.shelf_of, |_, shelf| [*shelf]);
        self.totals.run("total", &mut pass, &self.shelves, |reads, shelf| {
            Some(reads.members(&self.shelves, shelf).filter_map(|item| reads.get(&self.prices, item)).sum())
        });
        self.dear.run("dear", &mut pass, &*self.totals, |reads, shelf| {
            Some(*reads.get(&self.totals, shelf)? > 10)
        });
        pass.into_runs()
    }
}

#[test]
fn an_equal_write_runs_nothing() {
    let mut shop = Shop::stocked();
    shop.prices.set("tea", Some(3));
    assert_eq!(shop.update(), BTreeMap::new());
}

#[test]
fn an_equal_result_stops_the_change() {
    let mut shop = Shop::stocked();
    shop.prices.set("tea", Some(4));
    shop.prices.set("jam", Some(3));
    assert_eq!(shop.update(), BTreeMap::from([("total", 1)]));
}

#[test]
fn a_miss_is_a_read() {
    let mut shop = Shop::stocked();
    shop.shelf_of.set("oil", Some('a'));
    shop.update();
    shop.prices.set("oil", Some(9));
    shop.update();
    assert_eq!(shop.dear.peek(&'a'), Some(&true));
}

#[test]
fn a_row_goes_with_its_key_and_forgets_its_reads() {
    let mut shop = Shop::stocked();
    shop.shelf_of.set("ham", Some('a'));
    shop.update();
    let changes: Vec<_> = shop.totals.changes().map(|change| (*change.key, change.old, change.new)).collect();
    assert_eq!(changes, [('a', Some(&7), Some(&27)), ('b', Some(&20), None)]);

    shop.shelf_of.set("ham", None);
    shop.update();
    shop.prices.set("ham", Some(1));
    assert_eq!(shop.update(), BTreeMap::new());
}

#[test]
fn a_group_that_swaps_its_members_has_not_turned() {
    let mut shop = Shop::stocked();
    shop.shelf_of.set("ham", None);
    shop.shelf_of.set("tea", Some('b'));
    shop.update();
    assert_eq!(shop.shelves.turned().count(), 0);
    assert_eq!(shop.totals.peek(&'b'), Some(&3));
}
