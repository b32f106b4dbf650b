//! When two spellings are one word.

use super::thesaurus;

/// The abbreviations that programmers use for one word only. `auth` and `min` are not among them.
const SHORT_FORMS: &str = "addr/address amt/amount app/application arg/argument attr/attribute avg/average \
    cert/certificate cfg/config cfg/configuration cmd/command cnt/count config/configuration conf/config \
    conf/configuration conn/connection ctx/context db/database desc/description descr/description dest/destination \
    dir/directory doc/document dst/destination env/environment err/error expr/expression id/identifier idx/index \
    img/image info/information lang/language lat/latitude len/length lib/library lng/longitude lon/longitude \
    max/maximum msg/message num/number org/organisation org/organization param/parameter pct/percent \
    pct/percentage pkg/package pos/position prev/previous prop/property pwd/password qty/quantity ref/reference \
    repo/repository req/request resp/response seq/sequence spec/specification src/source stat/statistic \
    svc/service tel/telephone ts/timestamp txn/transaction tz/timezone usr/user val/value var/variable vec/vector \
    ver/version color/colour license/licence favorite/favourite canceled/cancelled organization/organisation";
const VOWELS: &[u8] = b"aeiouy";

/// `qty` for `quantity`, also at the end of a compound: `multivec` for `multivector`.
pub fn is_short_for(short: &str, long: &str) -> bool {
    short.as_bytes().first() == long.as_bytes().first()
        && SHORT_FORMS.split(' ').filter_map(|pair| pair.split_once('/')).any(|(cut, whole)| {
            short.strip_suffix(cut).is_some_and(|start| long.strip_suffix(whole) == Some(start))
        })
}

/// `desc` for `description`, or `amt` for `amount`, but also `tax` for `taxable`.
pub fn may_abbreviate(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    let skeleton = !short.bytes().skip(1).any(|letter| VOWELS.contains(&letter))
        && short.chars().next() == long.chars().next()
        && short.chars().all(|c| rest.any(|other| other == c));
    long.len() >= short.len() + 2
        && (long.starts_with(short) || skeleton)
        && !thesaurus::unrelated(short, long)
}

/// A slip of one letter, of the sorts that seldom make another word: `employer` is no typo of `employee`,
/// nor `contact` of `contract`.
pub fn is_typo(a: &str, b: &str) -> bool {
    let (short, long) =
        if a.len() <= b.len() { (a.as_bytes(), b.as_bytes()) } else { (b.as_bytes(), a.as_bytes()) };
    if long.len() < 6
        || !short.iter().chain(long).all(u8::is_ascii_lowercase)
        || strsim::osa_distance(a, b) != 1
    {
        return false;
    }
    let at = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    if at == 0 {
        false
    } else if short.len() < long.len() {
        long[at] == long[at - 1] || (long.len() >= 9 && at < short.len())
    } else if short[at + 1..] != long[at + 1..] {
        true
    } else {
        long.len() >= 8 && at + 2 < long.len() && VOWELS.contains(&short[at]) && VOWELS.contains(&long[at])
    }
}
