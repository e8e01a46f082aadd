use std::collections::BTreeMap;

use crate::{Collation, Index, Input, Pass, Projection, Step};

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

#[test]
fn a_projection_changes_only_the_parts_that_differ() {
    let mut shelves = Input::<char, Vec<(&str, u32)>>::default();
    let mut prices = Projection::default();
    let mut stock = |a: &[_], b: &[_]| {
        let mut pass = Pass::default();
        shelves.set('a', Some(a.to_vec()));
        shelves.set('b', Some(b.to_vec()));
        shelves.commit(&mut pass);
        prices.follow(&mut pass, &shelves, |_, items| items.clone());
        prices.changes().map(|change| (*change.key, change.new.copied())).collect::<Vec<_>>()
    };
    stock(&[("tea", 3), ("jam", 4)], &[("ham", 20)]);
    assert_eq!(stock(&[("tea", 5), ("ham", 20)], &[]), [("jam", None), ("tea", Some(5))]);
}

#[test]
fn a_collation_stays_sorted_and_drops_an_empty_list() {
    let mut deliveries = Input::<&str, Vec<(char, u32)>>::default();
    let mut shelves = Collation::default();
    let mut deliver = |name, items: &[_]| {
        let mut pass = Pass::default();
        deliveries.set(name, Some(items.to_vec()));
        deliveries.commit(&mut pass);
        shelves.follow(&mut pass, &deliveries, |items| items.iter().map(|(to, it)| (*to, it)), u32::cmp);
        ['a', 'b'].map(|shelf| shelves.peek(&shelf).map(|items| items.to_vec()))
    };
    deliver("first", &[('a', 5), ('a', 1), ('b', 2)]);
    assert_eq!(deliver("second", &[('a', 3)]), [Some(vec![1, 3, 5]), Some(vec![2])]);
    assert_eq!(deliver("first", &[('a', 5), ('a', 4)]), [Some(vec![3, 4, 5]), None]);
}

#[test]
fn the_readers_of_a_popular_cell_are_found_without_a_list() {
    let (mut rows, mut shared) = (Input::<u32, bool>::default(), Input::<(), u32>::default());
    let mut sums = Step::<u32, u32>::default();
    let mut run = |changed: &[(u32, bool)], value| {
        changed.iter().for_each(|&(key, adds)| rows.set(key, Some(adds)));
        shared.set((), Some(value));
        let mut pass = Pass::default();
        rows.commit(&mut pass);
        shared.commit(&mut pass);
        sums.run("sum", &mut pass, &*rows, |reads, key| {
            Some(key + if *reads.get(&rows, key)? { *reads.get(&shared, &())? } else { 0 })
        });
        (pass.into_runs()["sum"], sums.peek(&2).copied())
    };
    assert_eq!(run(&Vec::from_iter((0..1000).map(|key| (key, key % 2 == 0))), 1), (1000, Some(3)));
    assert_eq!(run(&[], 2), (500, Some(4)));
    assert_eq!(run(&[(0, false), (1, true), (3, true)], 2), (3, Some(4)));
    assert_eq!(run(&[], 3), (501, Some(5)));
}
