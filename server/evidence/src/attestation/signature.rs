//! The two signature schemes. Comparisons that involve a secret take constant time.

use hmac::{Hmac, Mac};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::ijson::Json;
use super::{Fault, require};
use crate::digest;

pub(super) const HMAC: &str = "hmac-sha256";
pub(super) const LAMPORT: &str = "lamport-sha256/1";

const BITS: usize = 256;

type Block = [u8; 32];

/// A shared secret: whoever can verify with it can also sign.
#[derive(Clone)]
pub struct HmacKey(Hmac<Sha256>);

impl HmacKey {
    /// `None` for an empty key, which is no key.
    pub fn new(secret: &[u8]) -> Option<Self> {
        Hmac::new_from_slice(secret)
            .ok()
            .filter(|_| !secret.is_empty())
            .map(Self)
    }

    pub(super) fn sign(&self, key_id: &str, message: &str) -> Value {
        json!({ "key_id": key_id, "algorithm": HMAC, "value": hex::encode(self.tag(message)) })
    }

    fn tag(&self, message: &str) -> Block {
        self.0
            .clone()
            .chain_update(message)
            .finalize()
            .into_bytes()
            .into()
    }

    /// For a `hmac_key_hex` member. The error does not repeat the text.
    pub(super) fn deserialize_hex<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<Self>, D::Error> {
        let secret = hex::decode(Option::<String>::deserialize(input)?.unwrap_or_default());
        Ok(Self::new(&secret.map_err(|_| {
            de::Error::custom("`hmac_key_hex` is not hex")
        })?))
    }
}

impl std::fmt::Debug for HmacKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("HmacKey(..)")
    }
}

/// A one-time key. A second signature would let anyone forge a third, so signing consumes the value;
/// the caller must see to it that the seed is never used again either.
pub struct LamportKey(Vec<[Block; 2]>);

impl LamportKey {
    /// Secret `[i][b]` is the SHA-256 of `SEED/i/b`, so the seed needs 256 random bits.
    pub fn from_seed(seed: &str) -> Self {
        Self(
            (0..BITS)
                .map(|index| [0, 1].map(|bit| hash(format!("{seed}/{index}/{bit}"))))
                .collect(),
        )
    }

    /// What a registry lists.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.public_key())
    }

    pub(super) fn sign(self, key_id: &str, message: &str) -> Value {
        let public_key = self.public_key();
        let revealed = self
            .0
            .iter()
            .zip(bits(message))
            .map(|(pair, bit)| hex::encode(pair[bit]));
        json!({
            "key_id": key_id,
            "algorithm": LAMPORT,
            "fingerprint": fingerprint(&public_key),
            "public_key": public_key.iter().map(|pair| pair.map(hex::encode)).collect::<Vec<_>>(),
            "value": revealed.collect::<Vec<_>>(),
        })
    }

    fn public_key(&self) -> Vec<[Block; 2]> {
        self.0.iter().map(|pair| pair.map(hash)).collect()
    }
}

/// What a signature that is not bad shows.
pub(super) enum Signed {
    /// It is an HMAC, and there is no key to check it with.
    Unchecked,
    WithSharedSecret,
    /// Anyone can make a Lamport key, so this means nothing until its fingerprint is trusted.
    WithLamportKey {
        fingerprint: String,
    },
}

impl Signed {
    pub fn check(
        signature: &Json,
        message: &str,
        hmac_key: Option<&HmacKey>,
    ) -> Result<Self, Fault> {
        let signed = match (signature["algorithm"].text(), hmac_key) {
            (HMAC, None) => Some(Self::Unchecked),
            (HMAC, Some(key)) => {
                let value = Some(&signature["value"])
                    .filter(|value| digest::is_lower_hex(value.text(), 64));
                let matches = value
                    .and_then(block)
                    .is_some_and(|tag| tag.ct_eq(&key.tag(message)).into());
                matches.then_some(Self::WithSharedSecret)
            }
            (LAMPORT, _) => check_lamport(signature, message),
            (other, _) => {
                return Err(Fault::new(
                    "E_SCHEME",
                    format!("{other:?} is no known signature scheme"),
                ));
            }
        };
        signed.ok_or_else(|| {
            Fault::new(
                "E_SIGNATURE",
                "the signature is not one of this document by this key",
            )
        })
    }

    /// Whether the signer is one whom the verifier trusts.
    pub fn check_signer(&self, signature: &Json, registry: &[String]) -> Result<(), Fault> {
        let Self::WithLamportKey { fingerprint } = self else {
            return Ok(());
        };
        let declared = signature["fingerprint"].as_str().unwrap_or(fingerprint);
        require(
            declared == fingerprint,
            "E_FINGERPRINT",
            "the declared fingerprint is not that of the public key",
        )?;
        require(
            registry.contains(fingerprint),
            "E_UNREGISTERED",
            &format!("the key {fingerprint} is not in the registry"),
        )
    }
}

fn check_lamport(signature: &Json, message: &str) -> Option<Signed> {
    let public_key = blocks(&signature["public_key"], |pair| match pair.items() {
        [zero, one] => Some([block(zero)?, block(one)?]),
        _ => None,
    })?;
    let revealed: Vec<_> = blocks(&signature["value"], block)?
        .iter()
        .map(hash)
        .collect();
    let chosen: Vec<_> = public_key
        .iter()
        .zip(bits(message))
        .map(|(pair, bit)| pair[bit])
        .collect();
    // Every block takes part, and only then is anything compared.
    let matches = hash(revealed.as_flattened()).ct_eq(&hash(chosen.as_flattened()));
    bool::from(matches).then(|| Signed::WithLamportKey {
        fingerprint: fingerprint(&public_key),
    })
}

fn blocks<T>(array: &Json, read: impl Fn(&Json) -> Option<T>) -> Option<Vec<T>> {
    Some(array.items())
        .filter(|items| items.len() == BITS)?
        .iter()
        .map(read)
        .collect()
}

/// As the reference reads one: in either case, and with any blanks between its bytes.
fn block(value: &Json) -> Option<Block> {
    let text = value.as_str()?;
    if text.len() == 64 {
        return hex::decode_to_array(text).ok();
    }
    let runs: Vec<_> = text.split(|c| matches!(c, '\t'..='\r' | ' ')).collect();
    let digits = runs
        .iter()
        .all(|run| run.len() % 2 == 0)
        .then(|| runs.concat());
    hex::decode_to_array(digits.filter(|digits| digits.len() == 64)?).ok()
}

fn fingerprint(public_key: &[[Block; 2]]) -> String {
    digest::plain(public_key.as_flattened().as_flattened())
}

/// Of the message's hash, from the top bit of its first byte.
fn bits(message: &str) -> impl Iterator<Item = usize> {
    hash(message).into_iter().flat_map(|byte| {
        (0..8)
            .rev()
            .map(move |shift| usize::from(byte >> shift & 1))
    })
}

fn hash(bytes: impl AsRef<[u8]>) -> Block {
    Sha256::digest(bytes).into()
}
