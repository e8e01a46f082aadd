//! Holds a password against the hashes that `htpasswd` writes.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use portico_model::HashKind;
use sha_crypt::{PasswordVerifier, ShaCrypt};

const APR1: &str = "$apr1$";
const CRYPT_DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// False for a hash that is malformed or too slow.
pub(crate) fn verify(password: &[u8], hash: &str) -> bool {
    let is = |computed: String| verify_slices_are_equal(computed.as_bytes(), hash.as_bytes()).is_ok();
    match HashKind::of(hash) {
        Ok(HashKind::Sha1) => {
            is(format!("{{SHA}}{}", BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, password))))
        }
        Ok(HashKind::Apr1) => is(apr1(password, hash.split('$').nth(2).unwrap_or_default())),
        Ok(HashKind::Bcrypt) => bcrypt::verify(password, hash).unwrap_or(false),
        Ok(HashKind::Sha256 | HashKind::Sha512) => {
            ShaCrypt::default().verify_password(password, hash).is_ok()
        }
        Err(_) => false,
    }
}

/// MD5-crypt with Apache's prefix, which no well-kept crate has.
fn apr1(password: &[u8], salt: &str) -> String {
    let md5 = |parts: &[&[u8]]| -> [u8; 16] { Md5::digest(parts.concat()).into() };
    let filler =
        Vec::from_iter(md5(&[password, salt.as_bytes(), password]).into_iter().cycle().take(password.len()));
    let length_bits = (0..usize::BITS - password.len().leading_zeros()).map(|bit| password.len() >> bit & 1);
    let by_length = Vec::from_iter(length_bits.map(|bit| if bit == 1 { 0 } else { password[0] }));
    let first = md5(&[password, APR1.as_bytes(), salt.as_bytes(), &filler, &by_length]);
    let sum = (0..1000_u32).fold(first, |sum, round| {
        let (start, end) = if round.is_multiple_of(2) { (&sum[..], password) } else { (password, &sum[..]) };
        let salt = if round.is_multiple_of(3) { "" } else { salt };
        md5(&[start, salt.as_bytes(), if round.is_multiple_of(7) { &[] } else { password }, end])
    });

    let groups: [&[usize]; 6] = [&[0, 6, 12], &[1, 7, 13], &[2, 8, 14], &[3, 9, 15], &[4, 10, 5], &[11]];
    let digits = groups.into_iter().flat_map(|group| {
        let bits = group.iter().fold(0, |bits, &index| bits << 8 | usize::from(sum[index]));
        (0..=group.len()).map(move |place| char::from(CRYPT_DIGITS[bits >> (6 * place) & 63]))
    });
    format!("{APR1}{salt}${}", String::from_iter(digits))
}

#[cfg(test)]
mod tests {
    use super::verify;

    /// From `openssl passwd` and libxcrypt.
    #[test]
    fn each_kind_of_hash_takes_its_password_and_no_other() {
        let cases = [
            ("wonder", "{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM="),
            ("wonder", "$apr1$s4lt.y/Z$qxDQZYy0WbybPOpldDLBY."),
            ("a password that is longer than sixteen bytes", "$apr1$ab$tUGzgZ8RzsPStVBnaX7Ff0"),
            ("wonder", "$2y$04$abcdefghijklmnopqrstuuetGRvO6QNMBbbIoo5tpQkbPXg26U9Qu"),
            ("wonder", "$5$s4lt.y/Z$8SxE3M3eRCnu/P8S1aJnj.rudqUIg5XCoJ/OJ.sSC20"),
            (
                "wonder",
                "$6$rounds=1000$ab$VGgW4fGPhrcrPMYhevKUS0nFpDp.fT1iWPANHDYCB3UKZSnovVFyR1AY4UMmVWwl61yGDN/uuNHWSpdh1PPW5.",
            ),
        ];
        for (password, hash) in cases {
            assert!(verify(password.as_bytes(), hash), "{hash}");
            assert!(!verify(b"other", hash), "{hash}");
        }
        assert!(!verify(b"plain", "plain"));
    }
}
