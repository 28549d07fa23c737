//! Finds out *what* a message says is missing. Taking the wrong thing for this object would drop it from state.

use super::wording::{BREAK, OTHER, THIS, URL, Wording, is_among};
use super::{Failure, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    This,
    /// The message does not say what.
    Something,
    Another,
}

/// The subject comes before these, as in "the pool was not found".
const AFTER_SUBJECT: &str = "\
    not found, notfound, not be found, not be located, not exist, not exists, not existing, no longer exists, no \
    longer exist, been deleted, been removed, was deleted, already deleted, is gone, resource missing, not present";
/// The subject comes after these, as in "no such pool".
const BEFORE_SUBJECT: &str = "no such, there is no, non existent, nonexistent";
/// And after these, which providers also put in front of any other failure of a look-up.
const FAILED_SEARCH: &str = "not find, not locate, to find, to locate";
const OTHER_CAUSES: &str = "invalid error failed failure bad unexpected unable refused";
/// These report that something is missing without saying what.
const UNSPECIFIC: [&str; 4] = ["<404>", "<410>", "no rows in result", "empty result"];

const FILLERS: &str = "\
    the a an this that requested specified given provided referenced named called with by of id ids name uuid \
    identifier username arn key was were is are does do did has have could can may already you invalid error err \
    exception fault code message status any matching one or more http api rpc desc reading read get getting";
const PREPOSITIONS: &str = "in for under on of from within at";
/// What follows these is the occasion of a search, not the thing looked for.
const CONJUNCTIONS: &str = "when while during because so";
const GENERIC_NOUNS: &str = "resource object entity item entry element";
/// Kinds of thing that an object lives in or refers to, and that often share its name.
const KINDS: &str = "\
    account application bucket certificate chart client cluster config configuration context credential database \
    datacenter datastore directory domain endpoint environment file folder group host image instance member module \
    monitor mount namespace network node organization owner page parent partition path plugin policy pool profile \
    project provider realm region repo repository role route schema secret server service session site subnet \
    subscription table tag team template tenant token url user vault version vpc workspace zone";
const PARTS: &str = "tag policy configuration config setting attribute acl rule version properties backup";
/// Words of a resource type, and what messages call the same thing.
const SYNONYMS: [(&str, &str); 10] = [
    ("db", "database"),
    ("repo", "repository"),
    ("repository", "repo"),
    ("org", "organization"),
    ("app", "application"),
    ("lb", "balancer"),
    ("elb", "balancer"),
    ("vm", "machine"),
    ("instance", "server"),
    ("server", "instance"),
];

/// What one phrase of the message says.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// This object, by its id or name.
    Named,
    /// An object of this one's kind, or whatever was asked for.
    Implied,
    Nothing,
    /// Something that we don't know, which may be the service's own word for this object.
    Unfamiliar,
    Another,
}

pub fn missing(failure: &Failure, wording: &Wording) -> Option<Missing> {
    let tokens: Vec<&str> = wording.tokens.iter().map(String::as_str).collect();
    let mut own_nouns: Vec<&str> = failure.resource_type.split('_').skip(1).collect();
    own_nouns.pop_if(|last| last.len() == 2 && last.starts_with('v') && last.ends_with(|c: char| c.is_ascii_digit()));
    let reader = Reader { tokens: &tokens, own_nouns };
    let claims: Vec<Claim> = (0..tokens.len()).filter_map(|position| reader.claim_at(position)).collect();

    let has = |claim| claims.contains(&claim);
    // Unlike 404, status 410 is not what a wrong address or a missing permission gets.
    let is_this = has(Claim::Named)
        || (tokens.contains(&"<410>") && tokens.contains(&THIS))
        || (has(Claim::Implied) && !has(Claim::Unfamiliar));
    if has(Claim::Another) || (has(Claim::Unfamiliar) && !is_this) {
        Some(Missing::Another)
    } else if is_this && (failure.id.is_some() || failure.operation != Operation::Read) {
        Some(Missing::This)
    } else {
        (!claims.is_empty() || UNSPECIFIC.iter().any(|phrase| wording.words.contains(phrase)))
            .then_some(Missing::Something)
    }
}

struct Reader<'a> {
    tokens: &'a [&'a str],
    own_nouns: Vec<&'a str>,
}

fn ends_clause(token: &&str) -> bool {
    *token == BREAK || token.starts_with("<4") || token.starts_with("<5")
}

fn is_name(token: &str) -> bool {
    token == THIS
        || token == OTHER
        || token == URL
        || token.contains(|c: char| c.is_ascii_digit()) && token.len() > 3 && !token.starts_with('<')
}

impl Reader<'_> {
    fn claim_at(&self, position: usize) -> Option<Claim> {
        let (before, rest) = self.tokens.split_at(position);
        let after = |phrases: &'static str| {
            phrases
                .split(", ")
                .find_map(|phrase| rest.strip_prefix(phrase.split_whitespace().collect::<Vec<_>>().as_slice()))
        };
        let clause = |tokens: &'_ [&'_ str]| {
            tokens.iter().position(|token| ends_clause(token) || is_among(token, CONJUNCTIONS)).unwrap_or(tokens.len())
        };
        let start = before
            .iter()
            .rposition(|token| ends_clause(token) || is_among(token, "exist found"))
            .map_or(0, |position| position + 1);

        let (subject, tail, is_search) = if let Some(tail) = after(AFTER_SUBJECT) {
            (&before[start..], tail, false)
        } else if let Some(tail) = after(BEFORE_SUBJECT) {
            (&tail[..clause(tail)], &tail[clause(tail)..], false)
        } else if let Some(tail) = after(FAILED_SEARCH) {
            let (subject, cause) = tail.split_at(clause(tail));
            if cause.iter().any(|word| is_among(word, OTHER_CAUSES)) && !self.tokens.contains(&"<404>") {
                return None;
            }
            (subject, cause, true)
        } else if let ["unknown" | "no", noun, rest @ ..] = rest
            && let [THIS, ..] | ["at", THIS, ..] = rest
            && (self.own_nouns.contains(noun) || is_among(noun, GENERIC_NOUNS))
        {
            return Some(Claim::Named);
        } else {
            // As in "no pool found with the name x", and "no pool with the name x exists".
            let tail = rest.strip_prefix(&["no"]).filter(|tail| tail.first() != Some(&"longer"))?;
            let verb = tail[..clause(tail)].iter().position(|word| is_among(word, "found exists exist"))?;
            (&tail[..verb], &tail[verb + 1..], false)
        };
        let is_code =
            [tail.first(), subject.last()].contains(&Some(&"exception")) || rest.starts_with(&["no", "such", "entity"]);
        // A name may follow, as in "pool not found: x".
        let trailing =
            tail.iter().find(|token| **token != BREAK && !is_among(token, "with id name for the")).and_then(|token| {
                match *token {
                    THIS | OTHER => Some(*token),
                    _ => (token.starts_with(char::is_alphabetic) && token.contains(char::is_numeric)).then_some(OTHER),
                }
            });
        let lead_in = before[..start].iter().rfind(|token| !ends_clause(token) && !is_among(token, FILLERS));
        // A bare "404 Not Found" may come from anything on the way, so it needs this object's name before it.
        let follows_own_noun = !self.tokens.contains(&"<404>") && lead_in.is_some_and(|noun| self.is_own_kind(noun));
        Some(match self.judge(subject, trailing, is_search) {
            Claim::Nothing if (lead_in == Some(&THIS) || follows_own_noun || is_code) && !self.reads_a_part(before) => {
                Claim::Implied
            }
            claim => claim,
        })
    }

    fn is_own_kind(&self, noun: &str) -> bool {
        self.own_nouns.last().is_some_and(|own| same_noun(own, noun))
    }

    /// A provider reads an object's tags and settings with further calls, which can fail while the object exists.
    fn reads_a_part(&self, before: &[&str]) -> bool {
        let is_part = |word: &str| is_among(word, PARTS) || is_among(singular(word), PARTS);
        before.iter().any(|word| is_part(word) && !self.own_nouns.iter().any(|own| same_noun(own, word)))
    }

    fn judge(&self, subject: &[&str], trailing: Option<&str>, is_search: bool) -> Claim {
        // "With an id of x" names the thing itself, whereas "the tags of x" are something else.
        let starts_scope = |position: &usize| {
            is_among(subject[*position], PREPOSITIONS) && !matches!(subject[..=*position], [.., "id" | "name", "of"])
        };
        let (head, scope) = subject.split_at((0..subject.len()).find(starts_scope).unwrap_or(subject.len()));
        // A provider's own search of something else fails too when it looks in the wrong place, or only at one page.
        if is_search && scope.first() == Some(&"for") && scope.contains(&OTHER) {
            return Claim::Another;
        }
        let is_filler = |word: &str| is_among(word, FILLERS) && self.own_nouns.last() != Some(&word);
        let mut words: Vec<&str> = head.iter().copied().filter(|word| !is_filler(word)).collect();
        if !words.iter().any(|word| is_name(word)) {
            words.extend(trailing);
        }
        let is_generic = |noun: &str| is_among(singular(noun), GENERIC_NOUNS);
        let is_kind = |noun: &str| is_among(singular(noun), KINDS);
        let is_own = |noun: &str| self.own_nouns.iter().any(|own| same_noun(own, noun));
        let noun = words.iter().copied().rfind(|word| !is_name(word) && !is_generic(word));

        match words.iter().rposition(|word| is_name(word)) {
            Some(position) if words[position] != THIS => Claim::Another,
            Some(position) => match noun {
                Some(noun) if !is_own(noun) && (is_kind(noun) || words[position..].contains(&noun)) => Claim::Another,
                _ => Claim::Named,
            },
            None => match noun {
                None => Claim::Nothing,
                Some(noun) if self.is_own_kind(noun) => Claim::Implied,
                Some(noun) if is_kind(noun) && !is_own(noun) => Claim::Another,
                Some(_) => Claim::Unfamiliar,
            },
        }
    }
}

fn singular(noun: &str) -> &str {
    noun.trim_suffix('s')
}

/// Types run words together, so the "group" of a message is the end of the type's "servicegroup".
fn same_noun(own: &str, noun: &str) -> bool {
    let (own, noun) = (singular(own), singular(noun));
    own == noun || (noun.len() > 3 && own.ends_with(noun)) || SYNONYMS.contains(&(own, noun))
}
