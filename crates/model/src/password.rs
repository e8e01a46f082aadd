//! The forms of a password's hash.

/// One of bcrypt's costs more takes twice the time. This one takes about a second.
const HIGHEST_COST: u32 = 14;
/// Of the SHA-2 hashes, about as slow.
const MOST_ROUNDS: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HashKind {
    /// `{SHA}`, the only one that a proxy can check.
    Sha1,
    Apr1,
    Bcrypt,
    Sha256,
    Sha512,
}

impl HashKind {
    /// The error goes on from "the line", and quotes none of it.
    pub fn of(hash: &str) -> Result<Self, String> {
        let is_coded =
            |text: &str, signs: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it));
        let has = |text: &str, length: usize| text.len() == length && is_coded(text, "./");
        let is_number = |text: &str, range: std::ops::RangeInclusive<u32>| {
            text.parse().is_ok_and(|it| range.contains(&it))
        };
        let sha2 = |id: &str, salt: &str, sum: &str| match (id, salt.len()) {
            ("5", ..=16) if has(sum, 43) => Some(Self::Sha256),
            ("6", ..=16) if has(sum, 86) => Some(Self::Sha512),
            _ => None,
        };
        let too_slow = || Err("has a hash that takes too long to check".to_owned());
        let kind = match Vec::from_iter(hash.split('$'))[..] {
            [plain] => (plain.strip_prefix("{SHA}").and_then(|sum| sum.strip_suffix('=')))
                .filter(|sum| sum.len() == 27 && is_coded(sum, "+/"))
                .map(|_| Self::Sha1),
            ["", "apr1", salt, sum] if salt.len() <= 8 && has(sum, 22) => Some(Self::Apr1),
            ["", "2a" | "2b" | "2y", cost, _] if is_number(cost, HIGHEST_COST + 1..=99) => return too_slow(),
            ["", "2a" | "2b" | "2y", cost, sum] if is_number(cost, 4..=HIGHEST_COST) && has(sum, 53) => {
                Some(Self::Bcrypt)
            }
            ["", id, salt, sum] => sha2(id, salt, sum),
            ["", id, rounds, salt, sum] => match rounds.strip_prefix("rounds=") {
                Some(rounds) if is_number(rounds, 1000..=MOST_ROUNDS) => sha2(id, salt, sum),
                Some(rounds) if is_number(rounds, MOST_ROUNDS..=u32::MAX) => return too_slow(),
                _ => None,
            },
            _ => None,
        };
        kind.ok_or_else(|| "has no bcrypt, apr1 or SHA hash".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_must_be_whole_and_quick_enough() {
        let bcrypt = |cost: &str, length: usize| HashKind::of(&format!("$2y${cost}${}", "a".repeat(length)));
        assert_eq!(bcrypt("14", 53), Ok(HashKind::Bcrypt));
        assert!(bcrypt("15", 53).unwrap_err().contains("too long"));
        assert!(
            bcrypt("05", 52).is_err()
                && HashKind::of("password").is_err()
                && HashKind::of("{SHA}short=").is_err()
        );
    }
}
