//! Takes secrets out of text that a provider wrote.

/// Anything shorter turns up by chance inside other words, so it is replaced only where it stands alone.
const DISTINCTIVE: usize = 6;

/// Replaces every occurrence of the secrets, overlapping ones too.
pub fn redact(text: &str, secrets: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hidden = vec![false; text.len()];
    for secret in secrets {
        let secret = secret.as_ref();
        for (start, _) in text.match_indices(secret).filter(|_| !secret.trim().is_empty()) {
            let end = start + secret.len();
            let in_a_word =
                text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
            if secret.len() >= DISTINCTIVE || !in_a_word {
                hidden[start..end].fill(true);
            }
        }
    }
    let mut redacted = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if !hidden[at] {
            redacted.push(c);
        } else if at == 0 || !hidden[at - 1] {
            redacted.push_str("(sensitive value)");
        }
    }
    redacted
}

#[test]
fn short_secrets_are_replaced_only_as_words() {
    let redacted = redact("pin 12 of 123; xhunter2x", ["12", "hunter", "unter2", " "]);
    assert_eq!(redacted, "pin (sensitive value) of 123; x(sensitive value)x");
}
